import { PieceWriter } from "../../calls/piece-writer.ts";
import { MAX_RUN } from "../../text/input.ts";
import type { Delta, Piece, Written } from "../../turn/piece.ts";
import { allowedTools, mustCall, namesOf } from "../../turn/turn.ts";
import type { Filing } from "./markup-reader.ts";
import { MarkupReader, openText, type ReaderOptions } from "./markup-reader.ts";

/** Reads a model's own text, in which markup is normal and nothing is misfiled. It goes on inside `within`. */
export class RawReader {
  readonly #turn: ReaderOptions["turn"];
  readonly #continued: Written | undefined;
  readonly #out: PieceWriter;
  readonly #markup: MarkupReader;
  /** What the text is, where the answer must be JSON but a call may come in its place. */
  #textKind: "answer" | "commentary" | undefined;

  /** @param begunCall The markup of the call in which the prompt ends, from which that call is told again. */
  constructor(options: ReaderOptions, begunCall = "") {
    const { turn, within } = options;
    const out = new PieceWriter(namesOf(turn.tools), within);
    const startsInThink = options.startsInThink || within?.kind === "reasoning";
    const filing: Filing = { reasoning: (text) => out.reasoning(text), text: (text) => this.#onText(text) };
    this.#turn = turn;
    this.#continued = openText(within);
    this.#out = out;
    this.#markup = new MarkupReader({ ...options, startsInThink }, out, filing, () => ({ provenance: "raw" }));
    this.#markup.content(begunCall);
  }

  /** Takes the next events, and gives the pieces that are now certain. */
  read(deltas: Delta[]): Piece[] {
    for (const { text, tokens = 0, finish } of deltas) {
      this.#out.pieces.push({ type: "raw", text, tokens });
      this.#markup.content(text);
      if (!finish) continue;
      this.#markup.calls.isCut = finish === "length";
      this.#markup.endContent();
      this.#markup.endReasoning();
      this.#out.close();
    }
    return this.#out.pieces.splice(0);
  }

  #onText(text: string): void {
    if (this.#continued || !mustCall(this.#turn)) this.#out.text(this.#continued?.kind ?? this.#kindOf(text), text);
    // An answer in place of a call is stopped here, as gpt-oss's is at its final header.
    else if ((text.trim() || text.length >= MAX_RUN) && !this.#markup.calls.hasCalls) this.#out.open("answer");
  }

  /** The text is stopped where a JSON answer opens. Prose is not, where it may be the preamble to a call. */
  #kindOf(text: string): "answer" | "commentary" {
    if (!this.#turn.answerFormat) return "commentary";
    if (!allowedTools(this.#turn).length) return "answer";
    if (text.trim()) this.#textKind ??= /^\s*[[{`]/.test(text) ? "answer" : "commentary";
    return this.#textKind ?? "commentary";
  }
}
