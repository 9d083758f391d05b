import type { SampledToken } from "../turn/events.ts";
import type { Piece } from "../turn/piece.ts";

/** The spelling of a marker, such as `<|message|>` or `</think>`. */
const MARKER = /^(?:<.+>|\[\/?[A-Z_]+\])$/;
/** A token that holds only some bytes of a character has no text of its own. */
const PARTIAL = /^$|\ufffd/;

/**
 * Picks, from all the tokens that were sampled, those of the answer as the client gets it. Tokens wait while their text
 * is held, and are dropped with it: reasoning, markers, and whatever a repair takes out have no log probabilities.
 */
export class AnswerLogprobs {
  /** Tokens whose text may yet go out. */
  #tokens: SampledToken[] = [];
  /** Text that has gone out, and that no token has been given for yet. */
  #text = "";
  #isAtStart = true;

  /** Takes the tokens of one event, with what was read from that event. */
  add(tokens: SampledToken[], pieces: Piece[]): void {
    const has = (type: Piece["type"]): boolean => pieces.some((piece) => piece.type === type);
    if (has("reasoning") || has("arguments")) this.#tokens = [];
    if (has("text") || !(has("reasoning") || has("arguments"))) this.#tokens.push(...tokens);
    this.#isAtStart ||= has("open");
  }

  /** Takes text that goes out, and gives the tokens that it completes. */
  take(text: string): SampledToken[] {
    this.#text += text;
    if (this.#isAtStart) this.#skipHeader();
    const given: SampledToken[] = [];
    let partial: SampledToken[] = [];
    let used = 0;
    for (const [index, sampled] of this.#tokens.entries()) {
      if (!this.#text) break;
      if (PARTIAL.test(sampled.token)) {
        partial.push(sampled);
        this.#text = sampled.token ? this.#text.replace(/^[^\0-\x7f]/u, "") : this.#text;
        if (sampled.token) given.push(...partial.splice(0));
        used = partial.length ? used : index + 1;
        continue;
      }
      // The line breaks at the start of a message belong to its marker, or join it to the one before.
      const isTrimmed = !this.#text.startsWith(sampled.token) && !sampled.token.startsWith(this.#text);
      const token = isTrimmed ? sampled.token.trimStart() : sampled.token;
      const rest = isTrimmed ? this.#text.replace(/^\n/, "") : this.#text;
      if (token && rest.startsWith(token)) {
        given.push(...partial, sampled);
        this.#text = rest.slice(token.length);
      } else if (token.startsWith(rest)) break;
      partial = [];
      used = index + 1;
    }
    this.#tokens = this.#tokens.slice(used);
    if (!this.#tokens.length) this.#text = "";
    return given;
  }

  /** Forgets the tokens of a generation whose held text will not go out. */
  rewind(): void {
    this.#tokens = [];
    this.#text = "";
  }

  /** An answer such as "final" must not be matched with the words of the header before it. */
  #skipHeader(): void {
    this.#isAtStart = false;
    const text = this.#text.trimStart();
    const start = this.#tokens.findLastIndex(({ token }, index) => {
      const next = this.#tokens
        .slice(index + 1, index + 4)
        .map((after) => after.token)
        .join("")
        .trimStart();
      return MARKER.test(token) && next !== "" && next.charAt(0) === text.charAt(0) && !text.includes(token);
    });
    this.#tokens = this.#tokens.slice(start + 1);
  }
}
