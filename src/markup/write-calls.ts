import { filled } from "../families/description.ts";
import type { Format } from "../families/format.ts";
import { syntaxOf } from "./syntax/compile.ts";
import type { BegunCall, WriteOptions } from "./syntax/syntax.ts";

/**
 * Prints calls as the model writes them. Only the last can be open, and the text then ends inside it. Gives undefined
 * for a format that has no calls of its own.
 */
export function writeCalls(
  { calls: [usual], messages }: Format,
  calls: BegunCall[],
  options: WriteOptions,
): string | undefined {
  if (!usual) return undefined;
  const { write } = syntaxOf(usual);
  if (!messages?.callHeader) return write(calls, options);
  const { start, end, callHeader } = messages;
  const written = calls.map((call, position) => {
    // A header that waits for its name could still open an answer. The call's own markup cannot.
    const header = call.name === undefined ? callHeader.split("{name}")[1] : filled(callHeader, { name: call.name });
    return header + write([call], { firstIndex: options.firstIndex + position, isFinished: true });
  });
  // Inkling's calls end in the marker that ends every message.
  return written.reduce((all, next) => all + (all && (all.endsWith(end) ? start : end + start)) + next, "");
}
