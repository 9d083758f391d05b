import type { Generation } from "../origin/generation.ts";

/** Adds up a turn's generations. Output is summed; the prompt counts once, as the client sent it. */
export class Meter {
  readonly usage = { input: 0, cached: 0, output: 0 };
  generations = 0;
  /** The prompt and output of the last generation, in tokens, if the origin told. */
  lastLength: number | undefined;
  readonly #limit: number | undefined;

  constructor(limit: number | undefined) {
    this.#limit = limit;
  }

  /** What is left of the client's limit, if it set one. */
  get tokensLeft(): number | undefined {
    return this.#limit === undefined ? undefined : Math.max(0, this.#limit - this.usage.output);
  }

  add({ input, cached, output }: Generation["usage"]): void {
    this.generations++;
    this.usage.output += output;
    if (!input) return;
    this.lastLength = input + output;
    if (!this.usage.input) Object.assign(this.usage, { input, cached });
  }
}
