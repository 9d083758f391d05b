export const START = "<|start|>";
export const END = "<|end|>";
export const MESSAGE = "<|message|>";
export const CHANNEL = "<|channel|>";
export const CONSTRAIN = "<|constrain|>";
export const CALL = "<|call|>";
export const RETURN = "<|return|>";
export const END_OF_TEXT = "<|endoftext|>";

/** A token that no prompt or reply uses. Inside the spelling of another, it keeps a tokenizer from matching that. */
export const SEPARATOR = "<|reserved_200013|>";
export const SEPARATOR_ID = 200013;

export const START_ID = 200006;

/** Every id from here up is a control token. */
export const FIRST_CONTROL_ID = 199998;

/** The tokens that end a turn: `<|return|>`, `<|call|>` and `<|endoftext|>`. */
export const STOP_IDS = [200002, 200012, 199999];

const NAMED = new Map([
  [199998, "<|startoftext|>"],
  [199999, END_OF_TEXT],
  [200002, RETURN],
  [200003, CONSTRAIN],
  [200005, CHANNEL],
  [START_ID, START],
  [200007, END],
  [200008, MESSAGE],
  [200012, CALL],
  [200018, "<|endofprompt|>"],
]);

export const CONTROL_TOKENS = [...NAMED.values()];

const NAMES = `(?:${CONTROL_TOKENS.map((token) => token.slice(2, -2)).join("|")}|reserved_20\\d{4})`;

/** Splits text so that every second part is the spelling of a control token. */
export const CONTROL_SPELLING = new RegExp(`(<\\|${NAMES}\\|>)`);

/** Wider than the tokens above, since a checkpoint may add its own. */
const SPELLING_START = /<(?=\|\w{1,32}\|>)/g;

export function spellingOf(id: number): string {
  return NAMED.get(id) ?? `<|reserved_${id}|>`;
}

/** Keeps text as text: puts the separator inside each spelling of a control token. */
export function escapeSpellings(text: string): string {
  return text.includes("<|") ? text.replace(SPELLING_START, `<${SEPARATOR}`) : text;
}
