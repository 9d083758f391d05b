const CONTROL_IDS = new Map([
  ["<|startoftext|>", 199998],
  ["<|endoftext|>", 199999],
  ["<|return|>", 200002],
  ["<|constrain|>", 200003],
  ["<|channel|>", 200005],
  ["<|start|>", 200006],
  ["<|end|>", 200007],
  ["<|message|>", 200008],
  ["<|call|>", 200012],
  ["<|reserved_200013|>", 200013],
  ["<|endofprompt|>", 200018],
]);

const WORD = / ?\p{L}{1,8}|./gsu;
const TOKEN = new RegExp(
  `⟦(.*?)⟧|${[...CONTROL_IDS.keys()].join("|").replace(/<\||\|>/g, escapeBar)}|${WORD.source}`,
  "gsu",
);

function escapeBar(edge: string): string {
  return edge.replace("|", "\\|");
}

export interface Token {
  id: number;
  text: string;
}

/** Whether a token is one of Harmony's control tokens. */
export function isControl({ id }: Token): boolean {
  return id >= 199998;
}

/**
 * Stands in for gpt-oss's tokenizer. Control tokens have their real ids, and words are numbered as they are met.
 * Text between ⟦ and ⟧ is spelled in ordinary tokens, whatever it looks like.
 */
export class Tokenizer {
  readonly #ids = new Map(CONTROL_IDS);
  readonly #texts = new Map([...CONTROL_IDS].map(([text, id]) => [id, text]));

  encode(text: string): Token[] {
    return [...text.matchAll(TOKEN)]
      .flatMap(([piece, spelled]) => (spelled === undefined ? [piece] : (spelled.match(WORD) ?? [])))
      .map((piece) => ({ id: this.#idOf(piece), text: piece }));
  }

  decode(ids: number[]): Token[] {
    return ids.map((id) => ({ id, text: this.#texts.get(id) ?? "\ufffd" }));
  }

  #idOf(text: string): number {
    const id = this.#ids.get(text) ?? this.#ids.size;
    this.#ids.set(text, id);
    this.#texts.set(id, text);
    return id;
  }
}
