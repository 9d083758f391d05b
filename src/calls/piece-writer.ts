import { Echo } from "../text/echo.ts";
import type { MessageKind, Piece, Written } from "../turn/piece.ts";
import type { RepairName } from "../turn/repairs.ts";
import type { CallSink } from "./read-call.ts";
import { readCall } from "./read-call.ts";

/** Where every reader writes: it gives a reply, which is only a run of deltas, the shape of messages that open and close. */
export class PieceWriter {
  readonly pieces: Piece[] = [];
  /** Whether this generation has written any text for the user. */
  hasText = false;
  readonly calls: CallSink = {
    open: (name) => {
      this.close();
      this.pieces.push({ type: "open", kind: "call", name });
      this.#kind = "call";
    },
    preview: (text) => {
      if (text) this.pieces.push({ type: "arguments", text });
    },
    end: (call) => {
      this.pieces.push(...readCall(call, this.tools));
      this.close();
    },
  };
  /** The names of the declared tools. */
  readonly tools: readonly string[];
  #kind: MessageKind | undefined;
  readonly #echo: Echo | undefined;
  #trimsLineBreaks = false;

  /**
   * @param within The message that an earlier generation left open. A call is told again, to be checked from its start.
   * @param restartsThought The model cannot go on from half a thought, as on a chat route, and so starts that again.
   */
  constructor(tools: readonly string[], within: Written | undefined, restartsThought = false) {
    this.tools = tools;
    if (within?.kind === "call") {
      this.calls.open(within.name ?? "");
      this.calls.preview(within.text);
    } else this.#kind = within?.kind;
    if (within?.kind === "reasoning" && restartsThought) this.#echo = new Echo(within.text);
  }

  reasoning(piece: string): void {
    let text = this.#trimmed(piece);
    if (text && this.#echo && !this.#echo.isOver) {
      text = this.#echo.push(text);
      if (this.#echo.hasDiverged) this.close();
    }
    if (text) this.#write("reasoning", { type: "reasoning", text });
  }

  text(kind: MessageKind, piece: string): void {
    // Templates put blank lines between the reasoning and the answer.
    this.#trimsLineBreaks ||= this.#kind === "reasoning" && piece !== "";
    const text = this.#trimmed(piece);
    if (!text) return;
    this.hasText ||= text.trim() !== "";
    this.#write(kind, { type: "text", text });
  }

  /** The line breaks that follow a tag belong to the tag. */
  afterTag(): void {
    this.#trimsLineBreaks = true;
  }

  get isInCall(): boolean {
    return this.#kind === "call";
  }

  repair(name: RepairName): void {
    this.pieces.push({ type: "repair", name });
  }

  open(kind: MessageKind): void {
    if (this.#kind === kind) return;
    this.close();
    this.pieces.push({ type: "open", kind });
    this.#kind = kind;
  }

  close(): void {
    if (this.#kind) this.pieces.push({ type: "close" });
    this.#kind = undefined;
  }

  #trimmed(piece: string): string {
    if (!this.#trimsLineBreaks) return piece;
    const text = piece.replace(/^[\r\n]+/, "");
    this.#trimsLineBreaks = text === "";
    return text;
  }

  #write(kind: MessageKind, piece: Piece): void {
    this.open(kind);
    this.pieces.push(piece);
  }
}
