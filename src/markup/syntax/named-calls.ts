import type { CallSink } from "../../calls/read-call.ts";
import { filled, mayBeText, type NamedCalls } from "../../families/description.ts";
import { parseJson } from "../../json/json-text.ts";
import { schemaOf } from "../../schema/tool-schema.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import { closersOf, frameOpening, openersOf, trimmed, writeFrame } from "./frame.ts";
import { jsonArguments } from "./json-arguments.ts";
import type { ArgumentSyntax, CallSyntax, FindTool } from "./syntax.ts";
import { escapeAttribute, splitAttributes } from "./xml.ts";

export const NAME_END = /[\s<>{}()[\]"'`,;=|]/;

export function namedCalls(shape: NamedCalls, argumentSyntax: ArgumentSyntax): CallSyntax {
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
  const bodyStart = new Markers([...argumentSyntax.openers, ...closers, "{"]);
  const readFrame = frameOpening(shape);
  const readOwn = argumentSyntax.parser(ends);
  const readJson = jsonArguments().parser(ends);

  const jsonBlock = { open: new Markers([shape.jsonBlock?.open]), close: new Markers([shape.jsonBlock?.close]) };

  /** After a shorter opener, the header may still have the word with which `open` ends, as `call:f` has. */
  function nameIn(header: string): string {
    const word = /\w+[.:]$/.exec(shape.open)?.[0];
    const name = word && header.startsWith(word) ? header.slice(word.length) : header;
    if (name === shape.notName) return "";
    return shape.suffix?.startsWith(":") ? name.replace(/:\d+$/, "") : name;
  }

  /** As in `<tool_call>f<tool_call>k</arg_key>`, where an opener stands in place of a parameter's own. */
  function* opensNoCall(input: Input, findTool: FindTool): Reading<boolean> {
    if (!(yield* input.spaced(headMarkers))) return false;
    return (yield* input.nextVisible()) !== "{" && !(yield* input.peek(readName(input, findTool)));
  }

  function* readName(input: Input, findTool: FindTool): Reading<string | undefined> {
    if (shape.afterId) {
      yield* input.run(NAME_END);
      if (!(yield* input.sequence(shape.afterId))) return undefined;
    }
    const space = yield* input.space();
    const header = yield* input.run(shape.isQuoted ? /[<>\n]/ : NAME_END);
    const name = shape.isQuoted ? splitAttributes(header).value : nameIn(header);
    const isDeclared = findTool(name) !== undefined;
    if (shape.idMarker && (yield* input.literal(shape.idMarker))) yield* input.run(NAME_END);
    const end = yield* input.spaced(headerEnd);
    if (!name || (shape.bare && !isDeclared)) return undefined;
    if (end && !mayBeText(end)) return name;
    // As in "between <tool_call> and </tool_call>".
    if (space && !isDeclared) return undefined;
    if (yield* input.peek(input.spaced(bodyStart))) return name;
    // As in `<tool_call>check_stock sku</arg_key>`: a call gone wrong, since only a header's end makes it a mention.
    return isDeclared && !space && !end ? name : undefined;
  }

  function* readCall(input: Input, name: string, findTool: FindTool, sink: CallSink): Reading<void> {
    sink.open(name);
    // JSON is taken in any family. Gemma's own arguments open with a brace too, but not with a quoted key.
    const opening = argumentSyntax.openers.includes("{") ? ["{", '"'] : ["{"];
    const hasBlock = shape.jsonBlock && (yield* input.spaced(jsonBlock.open));
    const isJson = yield* input.peek(input.sequence(...opening));
    const context = { ...markers, schema: schemaOf(findTool(name)), preview: (json: string) => sink.preview(json) };
    const isGarbled = yield* input.attempt(opensNoCall(input, findTool));
    const text = isGarbled ? undefined : yield* (isJson ? readJson : readOwn)(input, context);
    if (hasBlock) yield* input.spaced(jsonBlock.close);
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
    delimiters: argumentSyntax.delimiters,
    *begin(input, findTool) {
      yield* readFrame(input);
      const name = (yield* input.oneOf(headMarkers)) ? yield* readName(input, findTool) : undefined;
      return name === undefined ? undefined : { read: (sink) => readCall(input, name, findTool, sink) };
    },
    write: (calls, options) =>
      writeFrame(shape, calls, options, ({ name, arguments: json, isOpen }, position) => {
        const index = options.firstIndex + position;
        const open = shape.afterId ? `${shape.open}call_${index}${shape.afterId}` : shape.open;
        if (name === undefined) return open + (shape.isQuoted ? '"' : "");
        const suffix = filled(shape.suffix ?? "", { index, position: position + 1 });
        const header = open + (shape.isQuoted ? `"${escapeAttribute(name)}"` : name) + suffix + shape.end;
        return header + argumentSyntax.write(json) + (isOpen ? "" : shape.close);
      }),
  };
}
