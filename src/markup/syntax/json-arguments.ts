import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { ArgumentSyntax } from "./syntax.ts";

const IN_STRING = new Markers(['"', "\\"]);
export const FENCE = new Markers(["```", "```json"]);

/** Finds where JSON ends without parsing it, since it may need mending. A marker inside a string is part of it. */
export class JsonSpan {
  readonly #markers: Markers;

  /** @param ends The markers that end a call even if its brackets are open. */
  constructor(ends: readonly string[]) {
    this.#markers = new Markers(['"', "{", "}", "[", "]", ...ends]);
  }

  /** Reads until `depth` open brackets, and any that it opens, are closed. Says whether they were. */
  *read(input: Input, depth: number, onText: (text: string) => void): Reading<boolean> {
    for (let open = depth; ; ) {
      const marker = yield* input.until(this.#markers, onText);
      if (marker?.length !== 1) return false;
      onText(input.take(1));
      if (marker === '"') yield* readString(input, onText);
      else if (marker === "{" || marker === "[") open++;
      else if (--open <= 0) return true;
    }
  }

  /** Reads what a brace too many left outside, as in `{"a": 1}, "b": 2}`, so that no value is lost unseen. */
  *readOverflow(input: Input, onText: (text: string) => void): Reading<void> {
    while (yield* input.peek(overflows(input))) {
      if (!(yield* this.read(input, 1, onText))) return;
    }
  }
}

function* readString(input: Input, onText: (text: string) => void): Reading<void> {
  while ((yield* input.until(IN_STRING, onText)) === "\\") {
    onText(input.take(1));
    if (yield* input.nextCharacter()) onText(input.take(1));
  }
  onText(input.take(1));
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
