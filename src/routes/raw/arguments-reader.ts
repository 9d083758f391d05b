import { PieceWriter } from "../../calls/piece-writer.ts";
import { JsonNesting } from "../../json/nesting.ts";
import type { ChatDelta, Delta, Piece } from "../../turn/piece.ts";
import type { CallOpening } from "../../turn/plan.ts";
import type { ReadDeltas } from "../route.ts";

/**
 * Reads a generation that was asked for a call's arguments under a grammar. Every engine's grammar writes a JSON
 * object, whatever the family's own syntax is. Some servers hold a grammar back without saying so, and the model then
 * writes in its own way, which is left to the family's reader.
 */
export function readArguments(opening: CallOpening, openFamilyReader: () => ReadDeltas): ReadDeltas {
  let read: ReadDeltas | undefined;
  const held: ChatDelta[] = [];
  return (deltas) => {
    if (read) return read(deltas);
    held.push(...deltas);
    const first = held.map(({ text }) => text.trimStart().charAt(0)).find(Boolean);
    if (!first && held.length < MAX_BLANK_EVENTS && !held.some(({ finish }) => finish)) return [];
    const reader = first === "{" ? new ArgumentsReader(opening) : undefined;
    read = reader ? (more) => reader.read(more) : openFamilyReader();
    return read(held.splice(0));
  };
}

/** A model that writes nothing but white space must still be seen to. */
const MAX_BLANK_EVENTS = 16;

/** Reads one JSON object: a call's arguments, or the members that an object in the arguments that were begun lacks. */
class ArgumentsReader {
  readonly #opening: CallOpening;
  readonly #nesting = new JsonNesting();
  /** How deep the arguments are nested outside the object that is being written. */
  readonly #outerDepth: number;
  #state: "before" | "opened" | "inside" | "after" = "before";
  #text: string;
  readonly #out: PieceWriter;

  constructor(opening: CallOpening) {
    const { tool, begun = "" } = opening;
    this.#opening = opening;
    this.#out = new PieceWriter([tool.name], { kind: "call", name: tool.name, text: begun });
    this.#text = begun;
    this.#nesting.take(begun);
    this.#outerDepth = Math.max(0, this.#nesting.depth - 1);
  }

  read(deltas: Delta[]): Piece[] {
    for (const { text, tokens = 0, finish } of deltas) {
      this.#out.pieces.push({ type: "raw", text, tokens });
      if (this.#state !== "after") this.#take(this.#joined(text));
      if (finish === "length" && this.#nesting.depth > 0) this.#out.repair("call_cut");
      else if (finish && this.#state !== "after") this.#endCall();
    }
    return this.#out.pieces.splice(0);
  }

  /** Missing members come as an object of their own. Its brace gives way to a comma, unless it turns out empty. */
  #joined(piece: string): string {
    const { missing } = this.#opening;
    let text = this.#state === "inside" ? piece : piece.trimStart();
    if (text && this.#state === "before") {
      this.#state = missing ? "opened" : "inside";
      if (missing) text = text.slice(1).trimStart();
    }
    if (!text || this.#state !== "opened") return text;
    this.#state = "inside";
    return missing?.needsComma && !text.startsWith("}") ? `,${text}` : text;
  }

  #take(text: string): void {
    if (!text) return;
    const json = this.#nesting.take(text, this.#outerDepth);
    if (this.#nesting.depth <= this.#outerDepth) this.#state = "after";
    this.#text += json;
    this.#out.calls.preview(json);
    if (this.#state === "after" && this.#outerDepth === 0) this.#endCall();
  }

  #endCall(): void {
    this.#out.calls.end({ name: this.#opening.tool.name, text: this.#text, isEnded: false }, true);
    this.#out.pieces.push({ type: "end" });
  }
}
