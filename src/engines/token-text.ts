/**
 * Byte-level vocabularies show each byte as one visible character. A printable byte is its own Latin-1 character, and
 * the others are numbered from U+0100, which makes a space `Ġ` and a line break `Ċ`.
 */
const BYTE_OF = new Map<string, number>();
for (let byte = 0, hidden = 0; byte < 256; byte++) {
  const isPrintable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  BYTE_OF.set(String.fromCharCode(isPrintable ? byte : 256 + hidden++), byte);
}

const encoder = new TextEncoder();

/** The text that tokens stand for, from their spellings in a Hugging Face vocabulary. */
export function textOfTokens(spellings: readonly string[]): string {
  const isByteLevel = spellings.some((spelling) => /[ĠĊ]/.test(spelling));
  const bytes = spellings.flatMap(isByteLevel ? byteLevelBytes : sentencePieceBytes);
  return new TextDecoder().decode(Uint8Array.from(bytes));
}

/** An added token, such as `<｜Assistant｜>`, is spelled as plain text. */
function byteLevelBytes(spelling: string): number[] {
  const bytes = [...spelling].map((character) => BYTE_OF.get(character));
  return bytes.every((byte) => byte !== undefined) ? bytes : [...encoder.encode(spelling)];
}

/** `▁` is a space, except in an added token such as `<｜end▁of▁sentence｜>`, and `<0x0A>` is a byte. */
function sentencePieceBytes(spelling: string): number[] {
  if (/^<0x[0-9A-F]{2}>$/.test(spelling)) return [Number(spelling.slice(1, -1))];
  return [...encoder.encode(/^<.+>$/.test(spelling) ? spelling : spelling.replaceAll("▁", " "))];
}
