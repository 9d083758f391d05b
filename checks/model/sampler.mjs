// Fills the memory from the real weights, in batches.
import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { HERE, LLAMA_PYTHON } from "./install.mjs";
import { keyOf } from "./memory.mjs";

const BATCH = 16;
/** How long those who have just got a token may take to ask for the next, before others get their places. */
const GATHER_MS = 3000;
const POLL_MS = 10;
const SAVE_EVERY_MS = 15_000;
const MAX_NEW_TOKENS = 40_000;

/** Emits `batch` when the memory has grown. */
export class Sampler extends EventEmitter {
  /** How many tokens it has sampled. */
  sampled = 0;
  #memory;
  #start;
  #child;
  #replies;
  #isBusy = false;
  #savedAt = 0;
  /** For each generation that waits, its step. */
  #wanted = new Map();
  /** The keys of the last batch's steps, until a generation that took one asks again or ends. */
  #away = new Set();

  constructor(memory, { weights, threads, log }) {
    super();
    this.#memory = memory;
    const [command, ...args] = [...LLAMA_PYTHON, join(HERE, "sample.py"), weights, threads];
    this.#start = () => spawn(command, args, { stdio: ["pipe", "pipe", openSync(log, "w")] });
    process.on("exit", () => this.sampled && memory.save());
  }

  /** Asks for a generation's next token, which will appear in the memory. */
  want(generation, step, mask) {
    const last = this.#wanted.get(generation);
    if (last && keyOf(last.step) !== keyOf(step)) this.forget(generation);
    this.#wanted.set(generation, { step, mask });
    if (!this.#isBusy) void this.#work();
  }

  forget(generation) {
    const last = this.#wanted.get(generation);
    if (last) this.#away.delete(keyOf(last.step));
    this.#wanted.delete(generation);
  }

  async #work() {
    this.#isBusy = true;
    for (let batch = await this.#gather(); batch.length; batch = await this.#gather()) {
      if (this.sampled >= MAX_NEW_TOKENS) throw new Error(`${this.sampled} new tokens are enough. Run again to go on.`);
      const tokens = await this.#sample(batch.map(({ request }) => request));
      for (const [at, { step }] of batch.entries()) this.#memory.set(step, tokens[at]);
      this.sampled += batch.length;
      this.emit("batch");
      if (Date.now() - this.#savedAt < SAVE_EVERY_MS) continue;
      this.#memory.save();
      this.#savedAt = Date.now();
    }
    this.#isBusy = false;
  }

  /** The oldest generations go first, so a batch keeps its members and their caches. */
  async #gather() {
    const deadline = Date.now() + GATHER_MS;
    do await sleep(POLL_MS);
    while (Date.now() < deadline && this.#away.size);

    const batch = new Map();
    for (const [generation, { step, mask }] of [...this.#wanted].sort(([a], [b]) => a.begunAt - b.begunAt)) {
      if (this.#memory.get(step) !== undefined || batch.size === BATCH) continue;
      const tokens = [...generation.prompt, ...generation.output];
      batch.set(keyOf(step), { step, request: { tokens, sampling: generation.sampling, mask } });
    }
    this.#away = new Set(batch.keys());
    return [...batch.values()];
  }

  /** The child ends when its input closes, which is when this process ends. */
  async #sample(requests) {
    this.#child ??= this.#start();
    this.#replies ??= createInterface(this.#child.stdout)[Symbol.asyncIterator]();
    this.#child.stdin.write(`${JSON.stringify(requests)}\n`);
    const { value, done } = await this.#replies.next();
    if (done) throw new Error("sample.py ended. See sampler.log.");
    return JSON.parse(value);
  }
}
