import { readJsonCalls } from "../../calls/json-calls.ts";
import type { CallSink, RawCall } from "../../calls/read-call.ts";
import type { EnvelopeCalls } from "../../families/description.ts";
import { members, parseJson } from "../../json/json-text.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import { isObject } from "../../turn/turn.ts";
import { asList, closersOf, frameOpening, openersOf, writeFrame } from "./frame.ts";
import { FENCE, JsonSpan } from "./json-arguments.ts";
import type { CallSyntax, FindTool, FoundCalls } from "./syntax.ts";

const SEPARATORS = new Markers([",", ";"]);
/** Members that may stand before the name, and say nothing about the call. */
const LABELS = ["type", "id"];

function quoted(keys: readonly (string | undefined)[]): Markers {
  return new Markers(keys.map((key) => key && `"${key}"`));
}

function* readShortString(input: Input): Reading<string | undefined> {
  if (!(yield* input.sequence('"'))) return undefined;
  const text = yield* input.run(/["\\\s]/);
  return (yield* input.literal('"')) ? text : undefined;
}

export function envelopeCalls(shape: EnvelopeCalls): CallSyntax {
  const { keys, bare } = shape;
  const openers = openersOf(shape);
  const closers = closersOf(shape);
  const isBareJson = !openers.length;
  const ends = new Markers([...closers, ...openers]);
  const span = new JsonSpan([...closers, ...openers]);
  const readFrame = frameOpening(shape);
  const labels = quoted([...LABELS, keys.index]);
  const argumentKeys = bare === "slip" ? [keys.arguments] : [keys.arguments, "arguments", "parameters"];
  const argumentKey = quoted(argumentKeys);

  /** Reads an object up to its arguments, if its name comes first, and gives the name. */
  function* readHead(input: Input, fits: (name: string) => boolean): Reading<string | undefined> {
    if (!(yield* input.sequence("{"))) return undefined;
    for (let count = 0; count < LABELS.length && (yield* input.spaced(labels)); count++) {
      const isLabel = (yield* input.sequence(":")) && (yield* readShortString(input)) !== undefined;
      if (!isLabel || !(yield* input.sequence(","))) return undefined;
    }
    if (keys.name && !(yield* input.sequence(`"${keys.name}"`, ":"))) return undefined;
    const name = yield* readShortString(input);
    if (!name || !fits(name)) return undefined;
    if (keys.name && !((yield* input.sequence(",")) && (yield* input.spaced(argumentKey)))) return undefined;
    return (yield* input.sequence(":")) ? name : undefined;
  }

  function callIn(json: string, isEnded: boolean): RawCall | undefined {
    if (bare !== "slip") return readJsonCalls(json, isEnded)[0];
    const value = parseJson(json);
    const allowed = [keys.name, ...LABELS, ...argumentKeys];
    const isOnlyCall = isObject(value) && Object.keys(value).every((key) => allowed.includes(key));
    return isOnlyCall ? readJsonCalls(json, isEnded)[0] : undefined;
  }

  function* readCall(input: Input, isInList: boolean, sink: CallSink): Reading<void> {
    const name = yield* input.attempt(readHead(input, () => true));
    let json = name === undefined ? "" : `{"name":${JSON.stringify(name)},"arguments":`;
    const add = (text: string): void => {
      json += text;
    };
    let isWhole = true;
    if (name !== undefined) sink.open(name);
    if (name !== undefined && (yield* input.nextVisible()) === "{") {
      yield* input.space();
      isWhole = yield* span.read(input, 0, (text) => {
        add(text);
        sink.preview(text);
      });
      // A grammar for the arguments ends the text with them.
      if (isWhole && !(yield* input.nextVisible())) {
        return sink.end(callIn(`${json}}`, false) ?? { name, text: undefined, isEnded: false }, false);
      }
    }
    isWhole &&= yield* span.read(input, name === undefined ? 0 : 1, add);
    if (isWhole) yield* span.readOverflow(input, add);
    const isEnded = (yield* input.peek(input.spaced(ends))) !== undefined;
    const isClosed = isEnded || (isWhole && (isInList || !closers.length || (yield* input.nextVisible()) !== ""));
    const named = bare === "slip" ? "" : (name ?? /["']name["']\s*:\s*["']([^"']{1,200})["']/.exec(json)?.[1] ?? "");
    const call = keys.name || name !== undefined ? callIn(json, isEnded) : keyedCall(json);
    sink.end(call ?? { name: named, text: undefined, isEnded: false }, isClosed);
  }

  function* startsAnother(input: Input): Reading<boolean> {
    yield* input.spaced(SEPARATORS);
    yield* input.space();
    return (yield* input.nextCharacter()) === "{";
  }

  function* readCalls(input: Input, isList: boolean, hasFence: boolean, sink: CallSink): Reading<void> {
    do yield* readCall(input, isList, sink);
    while (yield* input.attempt(startsAnother(input)));
    if (isList) yield* input.spaced(SEPARATORS);
    if (isList) yield* input.attempt(input.sequence("]"));
    if (hasFence) yield* input.spaced(FENCE);
  }

  function* beginBare(input: Input, findTool: FindTool): Reading<FoundCalls | undefined> {
    const isList = yield* input.literal("[");
    const read = (sink: CallSink): Reading<void> => readCalls(input, isList, false, sink);
    const name = yield* input.peek(readHead(input, (written) => findTool(written)?.name === written));
    if (name !== undefined) return { read };
    return (yield* input.peek(opensWithArguments(input))) ? { isTentative: true, read } : undefined;
  }

  function* opensWithArguments(input: Input): Reading<boolean> {
    return (yield* input.sequence("{")) && (yield* input.spaced(argumentKey)) !== undefined;
  }

  return {
    openers,
    closers,
    punctuation: new Markers([";"]),
    delimiters: [],
    isBareJson,
    *begin(input, findTool) {
      if (isBareJson) return yield* beginBare(input, findTool);
      if (!(yield* readFrame(input))) return undefined;
      const hasFence = (yield* input.oneOf(FENCE)) !== undefined;
      const isList = yield* input.sequence("[");
      yield* input.space();
      if ((yield* input.nextCharacter()) !== "{") return undefined;
      return { read: (sink) => readCalls(input, isList, hasFence, sink) };
    },
    write: (calls, options) =>
      writeFrame(shape.isList ? asList(shape) : shape, calls, options, ({ name, arguments: json, isOpen }, at) => {
        const index = keys.index ? `"${keys.index}": "${options.firstIndex + at}", ` : "";
        const opening = keys.name ? `{${index}"${keys.name}": ` : "{";
        if (name === undefined) return `${opening}"`;
        const head = `${opening}${JSON.stringify(name)}${keys.name ? `, "${keys.arguments}"` : ""}: `;
        return head + json + (isOpen ? "" : "}");
      }),
  };
}

function keyedCall(json: string): RawCall | undefined {
  const [only, ...others] = isObject(parseJson(json)) ? members(json) : [];
  return only && !others.length ? { name: only[0], text: only[1], isEnded: false } : undefined;
}
