import type { CallSink } from "../../calls/read-call.ts";
import type { PythonCalls } from "../../families/description.ts";
import { parseJson } from "../../json/json-text.ts";
import { schemaOf } from "../../schema/tool-schema.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import { asList, closersOf, frameOpening, openersOf, writeFrame } from "./frame.ts";
import { jsonArguments } from "./json-arguments.ts";
import { PYTHON_ARGUMENTS } from "./literal-arguments.ts";
import { NAME_END } from "./named-calls.ts";
import type { CallSyntax, FindTool } from "./syntax.ts";

function* readName(input: Input): Reading<string | undefined> {
  yield* input.space();
  const name = yield* input.run(NAME_END);
  return name && (yield* input.nextCharacter()) === "(" ? name : undefined;
}

function* readNextName(input: Input): Reading<string | undefined> {
  yield* input.sequence(",");
  return yield* readName(input);
}

/** With no section, only a list that opens with a declared tool's call counts. */
export function pythonCalls(shape: PythonCalls): CallSyntax {
  const openers = openersOf(shape);
  const closers = closersOf(shape);
  const ends = new Markers([...openers, ...closers]);
  const markers = { ends, openers: new Markers(openers), closers: new Markers(closers) };
  const readFrame = frameOpening(shape);
  const readPython = PYTHON_ARGUMENTS.parser([]);
  const readJson = jsonArguments().parser(closers);

  function* readCalls(input: Input, first: string, findTool: FindTool, sink: CallSink): Reading<void> {
    const preview = (json: string): void => sink.preview(json);
    for (let name: string | undefined = first; name; name = yield* input.attempt(readNextName(input))) {
      sink.open(name);
      // `f({"k": "v"})`, which is also what a grammar for the arguments makes.
      const isJson = yield* input.peek(input.sequence("(", "{"));
      if (isJson) input.take(1);
      const text: string | undefined = yield* (isJson ? readJson : readPython)(input, {
        ...markers,
        schema: schemaOf(findTool(name)),
        preview,
      });
      if (isJson) yield* input.attempt(input.sequence(")"));
      const isWhole = text !== undefined && (!isJson || parseJson(text) !== undefined);
      const isClosed = isWhole || (yield* input.until(ends, preview)) !== undefined;
      sink.end({ name, text, isEnded: false }, isClosed);
    }
  }

  return {
    openers,
    closers,
    punctuation: new Markers([",", "]"]),
    delimiters: [],
    *begin(input, findTool) {
      const isMarked = yield* readFrame(input);
      const isList = yield* input.literal("[");
      const name = isMarked || (isList && !openers.length) ? yield* readName(input) : undefined;
      if (!name || (!isMarked && !findTool(name))) return undefined;
      return { read: (sink) => readCalls(input, name, findTool, sink) };
    },
    write: (calls, options) =>
      writeFrame(shape.isList ? asList(shape) : shape, calls, options, ({ name, arguments: json }) =>
        name === undefined ? "" : name + PYTHON_ARGUMENTS.write(json),
      ),
  };
}
