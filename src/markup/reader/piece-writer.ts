import { Echo } from "../../guards/echo.ts";
import type { MessageKind, Piece, Written } from "../../turn/piece.ts";
import type { RepairName } from "../../turn/repairs.ts";

/** Gives a reply, which is only a run of deltas, the shape of messages that open and close. */
export class PieceWriter {
  readonly pieces: Piece[] = [];
  /** Whether this generation has written any text for the user. */
  hasText = false;
  #kind: MessageKind | undefined;
  #echo: Echo | undefined;
  #trimsLineBreaks = false;

  /**
   * @param within The message that an earlier generation left open.
   * @param isRaw Whether the model goes on inside that message.
   */
  constructor(within: Written | undefined, isRaw: boolean) {
    this.#kind = within?.kind;
    // A chat route cannot go on from half a thought, so the model starts that again.
    if (within?.kind === "reasoning" && !isRaw) this.#echo = new Echo(within.text);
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

  openCall(name: string): void {
    this.close();
    this.pieces.push({ type: "open", kind: "call", name });
    this.#kind = "call";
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
