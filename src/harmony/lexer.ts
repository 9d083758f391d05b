import { CONTROL_SPELLING, FIRST_CONTROL_ID, SEPARATOR, spellingOf } from "./tokens.ts";

/** The end of a text that might yet become a control token. */
const PARTIAL_TOKEN = /<(?:\|(?:\w+\|?)?)?$/;

export interface LexerSink {
  text(text: string): void;
  token(spelling: string): void;
}

/** Tells control tokens from text, in a reply that is split anywhere. */
export class Lexer {
  readonly #sink: LexerSink;
  #held = "";

  constructor(sink: LexerSink) {
    this.#sink = sink;
  }

  /** With nothing else to go by, whatever spells a control token is one. */
  pushText(piece: string): void {
    const text = this.#held + piece;
    this.#held = "";
    if (!text.includes("<")) {
      this.#text(text);
      return;
    }
    // A held start is shorter than the longest token, so that no input makes it grow.
    this.#held = PARTIAL_TOKEN.exec(text.slice(1 - SEPARATOR.length))?.[0] ?? "";
    const parts = text.slice(0, text.length - this.#held.length).split(CONTROL_SPELLING);
    for (const [index, part] of parts.entries()) {
      if (index % 2) this.#sink.token(part);
      else this.#text(part);
    }
  }

  /** With token ids, only a spelling that has its id is a control token. The model merely quoted any other. */
  pushTokens(text: string, ids: readonly number[]): void {
    this.flush();
    let at = 0;
    let places: Map<number, Places> | undefined;
    for (const [index, id] of ids.entries()) {
      if (id < FIRST_CONTROL_ID) continue;
      const spelling = spellingOf(id);
      places ??= new Map();
      const ofId = places.get(id) ?? placesOf(text, spelling, ids, id);
      places.set(id, ofId);
      const found = locate(ofId, at, ((text.length - spelling.length) * index) / Math.max(1, ids.length - 1));
      // A token that the origin swallowed is known to follow the text only when it is the last.
      if (found === undefined && index < ids.length - 1) continue;
      this.#text(text.slice(at, found));
      this.#sink.token(spelling);
      at = found === undefined ? text.length : found + spelling.length;
    }
    this.#text(text.slice(at));
  }

  /** What was held turns out to be text. */
  flush(): void {
    const held = this.#held;
    this.#held = "";
    this.#text(held);
  }

  #text(text: string): void {
    if (text) this.#sink.text(text);
  }
}

/** Where one token is spelled in an event, from `next` on, and how many of its ids are yet to be placed. */
interface Places {
  offsets: number[];
  next: number;
  realOnes: number;
}

function placesOf(text: string, spelling: string, ids: readonly number[], id: number): Places {
  const offsets: number[] = [];
  for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + 1)) offsets.push(at);
  return { offsets, next: 0, realOnes: ids.filter((other) => other === id).length };
}

/**
 * Where the token's next id stands in the text. No offsets tie the two, so when one event has both a real and a quoted
 * spelling, the one that stands nearest to its id's place is taken as real.
 */
function locate(places: Places, from: number, expected: number): number | undefined {
  const { offsets } = places;
  const distance = (index: number): number => Math.abs((offsets[index] ?? Infinity) - expected);
  const last = offsets.length - places.realOnes--;
  while ((offsets[places.next] ?? Infinity) < from) places.next++;
  while (places.next < last && distance(places.next + 1) < distance(places.next)) places.next++;
  return offsets[places.next];
}
