// Remembers each sampled token by all that it depends on: the tokens before it, the sampling settings and the mask.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

const digest = (text, length) => createHash("sha256").update(text).digest("base64url").slice(0, length);

/** Names a context that is one token longer. A prompt that holds part of an earlier reply thus gets that part's name. */
export const extend = (context, token) => digest(`${context} ${token}`, 16);

/** Names a list of tokens. */
export const contextOf = (tokens) => tokens.reduce(extend, "");

/** Names a grammar's mask, or the lack of one. */
export const maskName = (mask) => (mask ? digest(mask, 8) : "");

/** Names one act of sampling. */
export const keyOf = ({ context, settings, mask }) => `${context} ${settings} ${mask}`;

/** A file with a line for each run of tokens that were sampled one after another. */
export class Memory {
  #file;
  #runs = [];
  #tokens = new Map();
  /** Each run, by the step that would lengthen it. */
  #runEnds = new Map();

  constructor(file) {
    this.#file = file;
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    for (const { after, settings, tokens, masks } of lines.map((line) => JSON.parse(line))) {
      let context = after;
      for (const [at, token] of tokens.entries()) {
        this.set({ context, settings, mask: masks?.[at] ?? "" }, token);
        context = extend(context, token);
      }
    }
  }

  get size() {
    return this.#tokens.size;
  }

  get(step) {
    return this.#tokens.get(keyOf(step));
  }

  set(step, token) {
    const { context, settings, mask } = step;
    this.#tokens.set(keyOf(step), token);
    let run = this.#runEnds.get(`${context} ${settings}`);
    if (!run) {
      run = { after: context, settings, tokens: [] };
      this.#runs.push(run);
    }
    if (mask) run.masks = Object.assign(run.masks ?? {}, { [run.tokens.length]: mask });
    run.tokens.push(token);
    this.#runEnds.delete(`${context} ${settings}`);
    this.#runEnds.set(`${extend(context, token)} ${settings}`, run);
  }

  save() {
    const draft = `${this.#file}.part`;
    writeFileSync(draft, this.#runs.map((run) => `${JSON.stringify(run)}\n`).join(""));
    renameSync(draft, this.#file);
  }
}
