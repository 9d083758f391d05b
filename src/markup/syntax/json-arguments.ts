import { JsonNesting } from "../../json/nesting.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { ArgumentSyntax } from "./syntax.ts";

export const FENCE = new Markers(["```", "```json"]);

/** The JSON of a call, up to its last bracket or a marker. A marker inside a string is part of it. */
export class JsonSpan {
  readonly #markers: Markers;

  /** @param ends The markers that end a call even if its brackets are open. */
  constructor(ends: readonly string[]) {
    this.#markers = new Markers(["}", "]", ...ends]);
  }

  /** Reads until `depth` open brackets, and any that it opens, are closed. Says whether they were. */
  *read(input: Input, depth: number, onText: (text: string) => void): Reading<boolean> {
    const nesting = new JsonNesting(depth);
    const take = (text: string): void => onText(nesting.take(text));
    for (;;) {
      const marker = yield* input.until(this.#markers, take);
      if (marker === undefined || (marker.length > 1 && !nesting.inString)) return false;
      take(input.take(1));
      if (nesting.depth <= 0 && !nesting.inString) return true;
    }
  }

  /** Reads what a brace too many left outside, as in `{"a": 1}, "b": 2}`, so that no value is lost unseen. */
  *readOverflow(input: Input, onText: (text: string) => void): Reading<void> {
    while (yield* input.peek(overflows(input))) {
      if (!(yield* this.read(input, 1, onText))) return;
    }
  }
}

function* overflows(input: Input): Reading<boolean> {
  const next = yield* input.nextCharacter();
  if (next === '"' || next === "'") return true;
  const hasComma = yield* input.sequence(",");
  return (hasComma ? /["']/ : /}/).test(yield* input.nextVisible());
}

/** Arguments as a JSON object. A code fence around it is read whether or not the model should write one. */
export function jsonArguments({ isFenced }: { isFenced?: boolean } = {}): ArgumentSyntax {
  return {
    openers: ["{", "```"],
    delimiters: [],
    parser(ends) {
      const span = new JsonSpan(ends);
      return function* (input, { preview }) {
        let text = "";
        const add = (piece: string): void => {
          text += piece;
          preview(piece);
        };
        const hasFence = yield* input.spaced(FENCE);
        yield* input.space();
        if (yield* span.read(input, 0, add)) yield* span.readOverflow(input, add);
        if (hasFence) yield* input.spaced(FENCE);
        return text;
      };
    },
    write: (json) => (isFenced ? `\`\`\`json\n${json}` : json),
  };
}
