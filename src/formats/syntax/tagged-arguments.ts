import { declaresMember } from "../../schema/value-types.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { ArgumentsBuilder, isAlwaysString, mayBeString, parameterValue, unquotedValue } from "./arguments-builder.ts";
import { trimmed } from "./frame.ts";
import type { Input, Reading } from "./input.ts";
import { type JsonToken, jsonTokens } from "./json-tokens.ts";
import { isOrdinary, Markers } from "./markers.ts";
import { escapeAttribute, splitAttributes } from "./named-calls.ts";
import type { ArgumentSyntax, ArgumentsContext } from "./syntax.ts";

export type ValueType = "string" | "number" | "boolean" | "null" | "object" | "array";

/** Arguments as a run of tagged parameters, each with a key and bare text for its value. */
export interface TaggedArguments {
  /** What comes before the key. */
  open: string;
  /** The key is an attribute's value. */
  isQuoted?: boolean;
  /** The attribute with which the model states a value's type. Without one, the schema decides. */
  typeAttribute?(type: ValueType): string;
  /** What ends the key. */
  end: string;
  /** A tag of the value's own, after that. */
  valueOpen?: string;
  /** A line break at each end of a value is not part of it. */
  isPadded?: boolean;
  /** What follows the value. */
  close: string;
}

interface Parameter {
  key: string;
  stated: "string" | "other" | undefined;
}

/** Text that has run this long, and does not open as JSON or Python does, is a string whatever else it might be. */
const LONGEST_WORD = 32;

/** A tag that is not one token may come with spaces inside it, as in `< parameter =` or `</ parameter >`. */
function spellingsOf(tag: string): string[] {
  const [first = "", ...parts] = isOrdinary(tag) ? tag.split(/(?<=[</])|(?=[=>])/) : [tag];
  return parts.reduce((starts, part) => starts.flatMap((start) => [start + part, `${start} ${part}`]), [first]);
}

export function taggedArguments(shape: TaggedArguments): ArgumentSyntax {
  const open = shape.open.trim();
  const close = shape.close.trim();
  const opens = spellingsOf(open);
  const closes = spellingsOf(close);
  const openMarker = new Markers(opens);
  const closeMarker = new Markers(closes);
  const stringAttribute = shape.typeAttribute?.("string").trim();

  function* readParameter(input: Input): Reading<Parameter | undefined> {
    if (!(yield* input.spaced(openMarker))) return undefined;
    const header = yield* input.run(/[<>]/);
    if (!(yield* input.sequence(...trimmed([shape.end, shape.valueOpen])))) return undefined;
    if (!shape.isQuoted) return { key: header.trim(), stated: undefined };
    const { value: key, others } = splitAttributes(header);
    if (!stringAttribute || !others.trim()) return { key, stated: undefined };
    return { key, stated: others.includes(stringAttribute) ? "string" : "other" };
  }

  /** A closing tag is part of the value unless the markup goes on after it. */
  function* closesValue(input: Input, { ends }: ArgumentsContext): Reading<boolean> {
    yield* input.spaced(closeMarker);
    yield* input.spaced(closeMarker);
    yield* input.space();
    return !(yield* input.nextCharacter()).trim() || !!(yield* input.next(ends)) || !!(yield* input.next(openMarker));
  }

  /** With a value's closing tag left out, the call's own closers end it if nothing but another call follows them. */
  function* closesCall(input: Input, { closers, openers }: ArgumentsContext): Reading<boolean> {
    let count = 0;
    while (count < 3 && (yield* input.spaced(closers))) count++;
    return count > 0 && (!(yield* input.nextVisible()) || !!(yield* input.spaced(openers)));
  }

  /** Reads a value and its closing tag. Says whether it is certain where the value ends. */
  function* readValue(
    input: Input,
    markers: Markers,
    context: ArgumentsContext,
    built: ArgumentsBuilder,
    onText: (text: string) => void,
  ): Reading<boolean> {
    if (shape.isPadded) yield* input.literal("\n");
    for (let holdsCloser = false; ; ) {
      const marker = yield* input.until(markers, onText);
      if (marker === undefined) return false;
      const tag = marker.trimStart();
      if (closes.includes(tag)) {
        if (!isOrdinary(close) || (yield* input.peek(closesValue(input, context)))) return !!input.take(marker.length);
        holdsCloser = true;
      } else if (opens.includes(tag)) {
        const key = (yield* input.peek(readParameter(input)))?.key;
        const isExpected = key !== undefined && !built.has(key) && declaresMember(context.schema, key);
        const standsApart = tag !== marker || !isOrdinary(open);
        if (isExpected || (key !== undefined && standsApart)) return isExpected && standsApart && !holdsCloser;
      } else if (yield* input.peek(closesCall(input, context))) return !holdsCloser;
      onText(input.take(marker.length));
    }
  }

  return {
    openers: opens,
    delimiters: trimmed([open, close, shape.valueOpen, shape.valueOpen && shape.end]),
    parser(ends) {
      // The line break before a tag is layout, unless the tag closes a value that is not padded.
      const afterLineBreak = [...opens, ...ends, ...(shape.isPadded ? closes : [])].map((tag) => `\n${tag}`);
      const markers = new Markers([...opens, ...closes, ...ends, ...afterLineBreak], {
        keepsSpace: true,
      });
      return function* (input, context) {
        const built = new ArgumentsBuilder(context.preview);
        while (!(yield* input.peek(input.spaced(context.ends)))) {
          if (yield* input.spaced(closeMarker)) continue;
          const parameter = yield* input.attempt(readParameter(input));
          // A key that comes twice may be markup inside a value.
          if (!parameter || built.has(parameter.key)) return undefined;
          const value = new ParameterValue(parameter, context.schema, built);
          if (!(yield* readValue(input, markers, context, built, (text) => value.push(text)))) return undefined;
          value.end();
        }
        return built.end();
      };
    },
    write: (json) => [...jsonTokens(json)].map((token) => writeToken(shape, token)).join(""),
  };
}

/** Turns one parameter into a member. What can only be a string goes out as it arrives, and the rest at its end. */
class ParameterValue {
  readonly #parameter: Parameter;
  readonly #schema: JsonObject | undefined;
  readonly #built: ArgumentsBuilder;
  /** Undefined once the value is going out as a string. */
  #held: string | undefined = "";

  constructor(parameter: Parameter, schema: JsonObject | undefined, built: ArgumentsBuilder) {
    this.#parameter = parameter;
    this.#schema = schema;
    this.#built = built;
    const { key, stated } = parameter;
    built.addKey(key);
    if (stated === "string" ? mayBeString(schema, [key]) : !stated && isAlwaysString(schema, key)) this.#release();
  }

  push(text: string): void {
    if (this.#held === undefined) {
      this.#built.addCharacters(text);
      return;
    }
    const wasShort = this.#held.length < LONGEST_WORD;
    this.#held += text;
    if (!wasShort || this.#held.length < LONGEST_WORD) return;
    const start = this.#held.slice(0, LONGEST_WORD).trim();
    if (start.length > "false".length && !/^[[{("'`\d.+-]/.test(start)) this.#release();
  }

  end(): void {
    const { key, stated } = this.#parameter;
    if (this.#held === undefined) this.#built.endString();
    else this.#built.add((stated === "other" ? unquotedValue : parameterValue)(this.#held, this.#schema, [key]));
  }

  #release(): void {
    this.#built.add('"');
    this.#built.addCharacters(this.#held ?? "");
    this.#held = undefined;
  }
}

function typeOf({ kind, text }: JsonToken): ValueType {
  if (kind === "{") return "object";
  if (kind === "[") return "array";
  if (kind === "string") return "string";
  if (text.startsWith("n")) return "null";
  return /^[tf]/.test(text) ? "boolean" : "number";
}

function writeToken(shape: TaggedArguments, token: JsonToken): string {
  const { kind, text, source, isWhole, depth } = token;
  if (depth > 1) return source;
  if (depth === 0 || kind === "," || kind === ":") return "";
  if (kind === "key") {
    return shape.open + (shape.isQuoted ? `"${escapeAttribute(text)}${isWhole ? '"' : ""}` : text);
  }
  const padding = shape.isPadded ? "\n" : "";
  if (kind === "}" || kind === "]") return source + padding + shape.close;
  const opening = (shape.typeAttribute?.(typeOf(token)) ?? "") + shape.end + (shape.valueOpen ?? "") + padding;
  return opening + text + (isWhole && kind !== "{" && kind !== "[" ? padding + shape.close : "");
}
