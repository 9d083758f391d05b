import type { Frame } from "../../families/description.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { BegunCall, WriteOptions } from "./syntax.ts";

/** A section, a wrapper, and each of them doubled. */
const MAX_OPENERS = 4;

export function trimmed(markers: readonly (string | undefined)[]): string[] {
  return markers.flatMap((marker) => marker?.trim() || []);
}

export function openersOf({ section, wrapper, sectionPrefix }: Frame): string[] {
  return trimmed([section?.open, wrapper?.open, sectionPrefix]);
}

export function closersOf({ section, wrapper }: Frame): string[] {
  return trimmed([section?.close, wrapper?.close]);
}

/** Makes the step that reads a frame's opening tags, and says whether there were any. */
export function frameOpening({ section, wrapper, sectionPrefix }: Frame): (input: Input) => Reading<boolean> {
  const openers = new Markers([section?.open, wrapper?.open]);
  function* misspelt(input: Input): Reading<boolean> {
    if (!sectionPrefix || !(yield* input.literal(sectionPrefix))) return false;
    yield* input.run(/[^\w ]/);
    return yield* input.literal(">");
  }
  return function* (input) {
    let count = 0;
    for (; count < MAX_OPENERS && ((yield* input.oneOf(openers)) || (yield* input.attempt(misspelt(input)))); count++) {
      yield* input.space();
    }
    return count > 0;
  };
}

/** Prints calls in their frame. The text ends inside the last call if that is open. */
export function writeFrame(
  { section, wrapper, separator = "" }: Frame,
  calls: readonly BegunCall[],
  { isFinished }: WriteOptions,
  writeCall: (call: BegunCall, position: number) => string,
): string {
  if (!calls.length) return "";
  const written = calls.map(
    (call, position) => (wrapper?.open ?? "") + writeCall(call, position) + (call.isOpen ? "" : (wrapper?.close ?? "")),
  );
  const isClosed = isFinished && !calls.at(-1)?.isOpen;
  return (section?.open ?? "") + written.join(separator) + (isClosed ? (section?.close ?? "") : "");
}

/** The frame of calls that stand in a list, between square brackets. */
export function asList({ section }: Frame): Frame {
  return { section: { open: `${section?.open ?? ""}[`, close: `]${section?.close ?? ""}` }, separator: ", " };
}
