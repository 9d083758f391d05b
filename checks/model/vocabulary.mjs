// Turns the model's token ids into text.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKPOINT } from "./install.mjs";

/** A byte-level vocabulary spells a visible Latin-1 byte as itself, and the other bytes, in order, from U+0100 on. */
const INVISIBLE = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);
const byteOf = (letter) => INVISIBLE[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0);

export class Vocabulary {
  #ids;
  #spellings = [];

  constructor() {
    const { model, added_tokens: added } = JSON.parse(readFileSync(join(CHECKPOINT, "tokenizer.json"), "utf8"));
    this.#ids = new Map([...Object.entries(model.vocab), ...added.map(({ content, id }) => [content, id])]);
    for (const [spelling, id] of this.#ids) this.#spellings[id] = spelling;
  }

  get size() {
    return this.#spellings.length;
  }

  /** The id of a token such as `<think>`. */
  idOf(spelling) {
    return this.#ids.get(spelling);
  }

  /** A token may hold only part of a character. */
  bytesOf(id) {
    return Buffer.from([...this.#spellings[id]].map(byteOf));
  }

  textOf(ids) {
    return Buffer.concat(ids.map((id) => this.bytesOf(id))).toString();
  }
}
