import { syntaxOf } from "../markup/syntax/compile.ts";
import type { BegunCall, CallSyntax, WriteOptions } from "../markup/syntax/syntax.ts";
import type { OwnPrompt } from "../turn/own-prompt.ts";
import { type Description, filled } from "./description.ts";

/** A description that comes with the proxy, with the ways to recognize its models and what is known of them in use. */
export interface BuiltIn extends Description {
  /** What `format` in `MODELS` takes. */
  name: string;
  /** The name of the plainest format whose template prints calls as this one's does. Relatives share it. */
  family: string;
  /** The models that it covers. */
  title: string;
  /** Matches the name of one of its checkpoints. */
  checkpoints?: RegExp;
  /** Matches what its template prints for a past call. */
  signature?: RegExp;
  /** Set where the proxy renders the prompt itself, in place of the template. */
  ownPrompt?: OwnPrompt;
  /**
   * By engine: the releases whose parser gave the same turns with 2 to 16 tokens in an event, in `check:vllm`. Others
   * may lose arguments (vllm#31501), so only these are asked to gather on the chat route. A relative does not inherit it.
   */
  intervalSafeOn?: Record<string, readonly string[]>;
  /** It ends its turn at a call. So where it wrote on after one, it was taking that call back. */
  makesOneCall?: boolean;
  /** It now and then puts a few characters of filler into an argument. */
  decaysInArguments?: boolean;
  /** Its control tokens that have no bar in them, as `<|im_end|>` has, and are not among its markers. */
  controlTokens?: RegExp;
}

/** A description with the parsers and the writer for its calls. */
export interface Format extends BuiltIn {
  /** One for each of `calls`. They are compiled when they are first needed. */
  readonly syntaxes: readonly CallSyntax[];
  /** Prints calls as the model writes them. Only the last can be open, and the text then ends inside it. */
  writeCalls?(calls: BegunCall[], options: WriteOptions): string;
}

export function compile(described: BuiltIn): Format {
  const { calls: shapes, messages } = described;
  const [usual] = shapes;
  let syntaxes: CallSyntax[] | undefined;
  return {
    ...described,
    get syntaxes() {
      syntaxes ??= shapes.map(syntaxOf);
      return syntaxes;
    },
    writeCalls:
      usual &&
      ((calls, options) => {
        const { write } = syntaxOf(usual);
        return messages?.callHeader ? writeAsMessages(write, messages, calls, options) : write(calls, options);
      }),
  };
}

function writeAsMessages(
  write: CallSyntax["write"],
  { start, end, callHeader = "" }: NonNullable<Description["messages"]>,
  calls: BegunCall[],
  { firstIndex }: WriteOptions,
): string {
  const written = calls.map((call, position) => {
    // A header that waits for its name could still open an answer. The call's own markup cannot.
    const header = call.name === undefined ? callHeader.split("{name}")[1] : filled(callHeader, { name: call.name });
    return header + write([call], { firstIndex: firstIndex + position, isFinished: true });
  });
  // Inkling's calls end in the marker that ends every message.
  return written.reduce((all, next) => all + (all && (all.endsWith(end) ? start : end + start)) + next, "");
}
