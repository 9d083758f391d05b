import { filled, mayBeText, type TaggedArguments } from "../../families/description.ts";
import type { Token } from "../../json/lexer.ts";
import { textOfToken, tokensOf } from "../../json/lexer.ts";
import type { JsonType } from "../../schema/json-type.ts";
import { declaresMember } from "../../schema/value-types.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { ArgumentsBuilder, isAlwaysString, mayBeString, parameterValue, unquotedValue } from "./arguments-builder.ts";
import { trimmed } from "./frame.ts";
import type { ArgumentSyntax, ArgumentsContext } from "./syntax.ts";
import { CDATA, EntityDecoder, escapeAttribute, splitAttributes } from "./xml.ts";

/**
 * How a value was found to end.
 * - `closed`: at its closing tag. `closed-after-closer`: the same, with one that closes nothing in the value.
 * - `assumed`: where the markup is most likely to go on. `ambiguous`: nowhere that could be told without a guess.
 */
type ValueEnd = "closed" | "closed-after-closer" | "assumed" | "ambiguous";

const CDATA_END = new Markers([CDATA.close]);

/** On the raw route, the token that ended the turn follows the call. */
const STOP_TOKEN = /^[<[][^<]+$/;

interface Parameter {
  key: string;
  stated: "string" | "other" | undefined;
  /** As in `<parameter name="a" value="1"/>`, which no family writes but an XML file may hold. */
  isEmptyElement?: boolean;
}

/** Text that has run this long, and does not open as JSON or Python does, is a string whatever else it might be. */
const LONGEST_WORD = 32;

/** A tag that is not one token may come with spaces inside it, as in `< parameter =` or `</ parameter >`. */
function spellingsOf(tag: string): string[] {
  const [first = "", ...parts] = mayBeText(tag) ? tag.split(/(?<=[</])|(?=[=>])/) : [tag];
  return parts.reduce((starts, part) => starts.flatMap((start) => [start + part, `${start} ${part}`]), [first]);
}

export function taggedArguments(shape: TaggedArguments): ArgumentSyntax {
  const open = shape.open.trim();
  const close = shape.close.trim();
  const opens = spellingsOf(open);
  const closes = spellingsOf(close);
  const openMarker = new Markers(opens);
  const closeMarker = new Markers(closes);
  const stringAttribute = attributeFor(shape, "string").trim();

  function* readParameter(input: Input): Reading<Parameter | undefined> {
    if (!(yield* input.spaced(openMarker))) return undefined;
    const header = yield* input.run(/[<>]/);
    if (!(yield* input.sequence(...trimmed([shape.end, shape.valueOpen])))) return undefined;
    if (!shape.isQuoted) return { key: header.trim(), stated: undefined };
    if (header.endsWith("/")) return { key: "", stated: undefined, isEmptyElement: true };
    const { value: key, others } = splitAttributes(header);
    if (!stringAttribute || !others.trim()) return { key, stated: undefined };
    return { key, stated: others.includes(stringAttribute) ? "string" : "other" };
  }

  /** What follows a closing tag: more of the markup, another closing tag, or text, which makes it part of the value. */
  function* afterCloser(input: Input, context: ArgumentsContext): Reading<"call-end" | "closer" | "text" | Parameter> {
    yield* input.spaced(closeMarker);
    const gap = yield* input.space();
    if (yield* input.next(closeMarker)) return gap ? "closer" : "text";
    if (!(yield* input.nextCharacter()).trim() || (yield* input.next(context.ends))) return "call-end";
    if (!(yield* input.next(openMarker))) return "text";
    // A parameter that cannot be read ends the call, which is then asked for again.
    const next = yield* readParameter(input);
    return next?.isEmptyElement ? "text" : (next ?? "call-end");
  }

  /** Whether the call's own closers come next, with nothing after them but, if that may be, another call. */
  function* closesCall(input: Input, { closers, openers }: ArgumentsContext, mayGoOn: boolean): Reading<boolean> {
    yield* input.spaced(closeMarker);
    let count = 0;
    while (count < 3 && (yield* input.spaced(closers))) count++;
    if (mayGoOn && count > 0 && (yield* input.spaced(openers))) return true;
    yield* input.space();
    if (yield* input.next(closeMarker)) return false;
    const last = yield* input.run(/\s/);
    return (!last || STOP_TOKEN.test(last)) && !(yield* input.nextVisible());
  }

  /**
   * Reads a value and its closing tag. A value has no escapes, and may be a file that holds this very markup. So tags
   * that open inside it are paired with their closers.
   */
  function* readValue(
    input: Input,
    markers: Markers,
    context: ArgumentsContext,
    built: ArgumentsBuilder,
    onText: (text: string) => void,
  ): Reading<ValueEnd> {
    const isExpected = ({ key }: Parameter): boolean => !built.has(key) && declaresMember(context.schema, key);
    let depth = 0;
    let holdsCloser = false;
    let holdsCall = false;
    const isPadded = shape.isPadded && (yield* input.literal("\n"));
    for (;;) {
      const marker = yield* input.until(markers, onText);
      if (marker === undefined) return "ambiguous";
      const tag = marker.trimStart();
      if (closes.includes(tag)) {
        const next = yield* input.peek(afterCloser(input, context));
        let end: ValueEnd | undefined;
        // Of two closing tags the first may be a slip. But a padded value's own stands first on its line.
        if (depth === 0 && next === "closer" && !(isPadded && tag === marker)) return "ambiguous";
        if (typeof next === "object" && (depth === 0 || isExpected(next))) {
          end = depth === 0 && isExpected(next) ? "closed" : "assumed";
        } else if (
          next === "call-end" &&
          (depth === 0 || (yield* input.peek(closesCall(input, context, !holdsCall))))
        ) {
          end = "closed";
        }
        if (end) {
          input.take(marker.length);
          if (!holdsCloser) return end;
          return end === "closed" ? "closed-after-closer" : "ambiguous";
        }
        if (depth > 0) depth--;
        else holdsCloser = true;
      } else if (opens.includes(tag)) {
        const element = yield* input.peek(readParameter(input));
        const next = element?.isEmptyElement ? undefined : element;
        // The model may have left this value's closing tag out.
        if (next && depth === 0 && !holdsCall && isExpected(next)) {
          if (tag !== marker || !mayBeText(open)) return holdsCloser ? "ambiguous" : "assumed";
          depth++;
        } else if (next) depth++;
      } else if (context.openers.matchAt(tag, 0).marker) holdsCall = true;
      else if (depth === 0 && (yield* input.peek(closesCall(input, context, !holdsCall)))) {
        return holdsCloser ? "ambiguous" : "assumed";
      }
      onText(input.take(marker.length));
    }
  }

  function* readCdata(input: Input, onText: (text: string) => void): Reading<ValueEnd> {
    function* closesValue(): Reading<boolean> {
      return (yield* input.literal(CDATA.close)) && (yield* input.spaced(closeMarker)) !== undefined;
    }
    while (yield* input.until(CDATA_END, onText)) {
      if (yield* input.attempt(closesValue())) return "closed";
      // XML writes `]]>` itself by ending one section and opening the next.
      if (!(yield* input.literal(CDATA.close + CDATA.open))) onText(input.take(1));
    }
    return "ambiguous";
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
        let hasAssumed = false;
        while (!(yield* input.peek(input.spaced(context.ends)))) {
          const parameter = yield* input.attempt(readParameter(input));
          // A key that comes twice may be markup inside a value.
          if (!parameter || parameter.isEmptyElement || built.has(parameter.key)) return undefined;
          const value = new ParameterValue(parameter, context.schema, built);
          const isCdata = shape.isXml && (yield* input.attempt(input.sequence(CDATA.open)));
          const decoder = shape.isXml && !isCdata ? new EntityDecoder() : undefined;
          const onText = (text: string): void => value.push(decoder?.push(text) ?? text);
          const end = yield* isCdata ? readCdata(input, onText) : readValue(input, markers, context, built, onText);
          if (decoder) value.push(decoder.flush());
          // A closing tag too many shows that an earlier value was taken to end too soon.
          if (end === "ambiguous" || (hasAssumed && end === "closed-after-closer")) return undefined;
          hasAssumed ||= end === "assumed";
          value.end();
        }
        return built.end();
      };
    },
    write: (json) =>
      tokensOf(json)
        .map((token) => writeToken(shape, token))
        .join(""),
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

function attributeFor({ typeAttribute = "" }: TaggedArguments, type: JsonType): string {
  return filled(typeAttribute, { type, isString: type === "string" });
}

function typeOf({ kind, source }: Token): JsonType {
  if (kind === "{") return "object";
  if (kind === "[") return "array";
  if (kind === "string") return "string";
  if (source.startsWith("n")) return "null";
  return /^[tf]/.test(source) ? "boolean" : "number";
}

function writeToken(shape: TaggedArguments, token: Token): string {
  const { kind, gap, source, isWhole, depth } = token;
  if (depth > 1) return gap + source;
  const text = textOfToken(token);
  if (depth === 0 || kind === "," || kind === ":") return "";
  if (kind === "key") {
    return shape.open + (shape.isQuoted ? `"${escapeAttribute(text)}${isWhole ? '"' : ""}` : text);
  }
  const padding = shape.isPadded ? "\n" : "";
  if (kind === "}" || kind === "]") return gap + source + padding + shape.close;
  const opening = attributeFor(shape, typeOf(token)) + shape.end + (shape.valueOpen ?? "") + padding;
  if (shape.isXml && kind === "string" && /[<&\n]/.test(text)) {
    return opening + CDATA.open + text + (isWhole ? CDATA.close + shape.close : "");
  }
  return opening + text + (isWhole && kind !== "{" && kind !== "[" ? padding + shape.close : "");
}
