import { parseJson } from "../../repair/json-text.ts";
import { schemaOf } from "../../schema/tool-schema.ts";
import { closersOf, type Frame, frameOpening, openersOf, trimmed, writeFrame } from "./frame.ts";
import type { Input, Reading } from "./input.ts";
import { jsonArguments } from "./json-arguments.ts";
import { isOrdinary, Markers } from "./markers.ts";
import type { ArgumentSyntax, CallSink, CallSyntax, FindTool } from "./syntax.ts";
import { escapeAttribute, splitAttributes } from "./xml.ts";

/** A call whose name stands in a header, ahead of its arguments. */
export interface NamedCalls extends Frame {
  /** What comes before the name. */
  open: string;
  /** Shorter forms of `open` that the model also writes. */
  alsoOpens?: readonly string[];
  /** The name is an attribute's value. */
  isQuoted?: boolean;
  /** Written after the name. `index` counts over the conversation, and `position` over the turn. */
  suffix?(place: { index: number; position: number }): string;
  /** Takes the name out of a header that holds more. */
  nameIn?(header: string): string;
  /** A marker that may follow the name, with an id after it. */
  idMarker?: string;
  /** What ends the header. */
  end: string;
  arguments: ArgumentSyntax;
  /** What follows the arguments. */
  close: string;
}

export const NAME_END = /[\s<>{}()[\]"'`,;=|]/;

export function namedCalls(shape: NamedCalls): CallSyntax {
  const heads = trimmed([shape.open, ...(shape.alsoOpens ?? [])]);
  const openers = [...openersOf(shape), ...heads];
  // A fence that ends the arguments is read with them.
  const close = shape.close.replace("```", "").trim();
  const closers = trimmed([close, ...closersOf(shape)]);
  // A section's prefix also begins every other tag of its family.
  const nextCalls = openers.filter((opener) => opener !== shape.sectionPrefix);
  const ends = [...closers, ...nextCalls];
  const markers = { closers: new Markers(closers), openers: new Markers(nextCalls), ends: new Markers(ends) };
  const headMarkers = new Markers(heads);
  const headerEnd = new Markers([shape.end]);
  const bodyStart = new Markers([...shape.arguments.openers, ...closers, "{"]);
  const readFrame = frameOpening(shape);
  const readOwn = shape.arguments.parser(ends);
  const readJson = jsonArguments().parser(ends);

  function* readName(input: Input, findTool: FindTool): Reading<string | undefined> {
    const space = yield* input.space();
    const header = yield* input.run(shape.isQuoted ? /[<>\n]/ : NAME_END);
    const name = shape.isQuoted ? splitAttributes(header).value : (shape.nameIn?.(header) ?? header);
    const isDeclared = findTool(name) !== undefined;
    if (shape.idMarker && (yield* input.literal(shape.idMarker))) yield* input.run(NAME_END);
    const end = yield* input.spaced(headerEnd);
    if (!name) return undefined;
    if (end && !isOrdinary(end)) return name;
    // As in "between <tool_call> and </tool_call>".
    if (space && !isDeclared) return undefined;
    if (yield* input.peek(input.spaced(bodyStart))) return name;
    // As in `<tool_call>check_stock sku</arg_key>`: a call gone wrong, since only a header's end makes it a mention.
    return isDeclared && !space && !end ? name : undefined;
  }

  function* readCall(input: Input, name: string, findTool: FindTool, sink: CallSink): Reading<void> {
    sink.open(name);
    // JSON is taken in any family. Gemma's own arguments open with a brace too, but not with a quoted key.
    const opening = shape.arguments.openers.includes("{") ? ["{", '"'] : ["{"];
    const isJson = yield* input.peek(input.sequence(...opening));
    const context = { ...markers, schema: schemaOf(findTool(name)), preview: (json: string) => sink.preview(json) };
    const text = yield* (isJson ? readJson : readOwn)(input, context);
    if (text === undefined) yield* input.until(markers.ends, context.preview);
    const isEnded = (yield* input.spaced(markers.closers)) !== undefined;
    const isFollowed = isEnded || (yield* input.nextVisible()) !== "";
    const isClosed = isFollowed || (!close && parseJson(text ?? "") !== undefined);
    // Nothing between a header and its closer means no arguments. Nothing after a header means that they were lost.
    sink.end({ name, text: isEnded || text?.includes("{") ? text : undefined, isEnded }, isClosed);
  }

  return {
    openers,
    closers,
    delimiters: shape.arguments.delimiters,
    *begin(input, findTool) {
      yield* readFrame(input);
      const name = (yield* input.oneOf(headMarkers)) ? yield* readName(input, findTool) : undefined;
      return name === undefined ? undefined : { read: (sink) => readCall(input, name, findTool, sink) };
    },
    write: (calls, options) =>
      writeFrame(shape, calls, options, ({ name, arguments: json, isOpen }, position) => {
        if (name === undefined) return shape.open + (shape.isQuoted ? '"' : "");
        const suffix = shape.suffix?.({ index: options.firstIndex + position, position }) ?? "";
        const header = shape.open + (shape.isQuoted ? `"${escapeAttribute(name)}"` : name) + suffix + shape.end;
        return header + shape.arguments.write(json) + (isOpen ? "" : shape.close);
      }),
  };
}
