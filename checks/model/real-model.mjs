// Tells remote_executor.py what the model writes: what is remembered, or else what the sampler finds.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { contextOf, extend, maskName } from "./memory.mjs";

/** Remembered tokens come no faster than a GPU would write them, or a proxy could never hang up in time. */
const STEP_MS = 30;
/** How long a step may wait when nobody has a token. New requests and aborts wait as long. */
const IDLE_MS = 500;
/** With no weights, a generation that runs past the memory may still be about to be aborted. */
const MISSING_LIMIT_MS = 10_000;

/** The worker of one vLLM. Turns that are played at the same time must have different seeds. */
export class RealModel {
  /** How many generations were the proxy's samples of the server, which belong to no turn. */
  samples = 0;
  #memory;
  #sampler;
  #vocabulary;
  #running = new Map();
  #watches = new Map();
  #wake = () => {};

  /** With no `sampler`, it can only replay. */
  constructor({ memory, sampler, vocabulary }) {
    this.#memory = memory;
    this.#sampler = sampler;
    this.#vocabulary = vocabulary;
    sampler?.on("batch", () => this.#wake());
  }

  async listen() {
    const events = { "/begin": this.#begin, "/step": this.#step, "/end": this.#end };
    const server = createServer(async (request, response) => {
      response.end(JSON.stringify((await events[request.url].call(this, await json(request))) ?? {}));
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  }

  /**
   * Collects the generations with this seed from now on, in the `generations` of what it returns.
   * With a `kill`, the first whose text matches `kill.at` gets no more tokens, and `kill.now` is called.
   */
  watch(seed, kill) {
    const watch = { generations: [], kill };
    this.#watches.set(seed, watch);
    return watch;
  }

  #begin({ id, unsupported, ...request }) {
    if (unsupported.length) throw new Error(`A request sets ${unsupported.join(", ")}, which sample.py lacks.`);
    const { prompt, sampling, maxTokens } = request;
    const isSample = sampling.seed === null && maxTokens === 1;
    if (isSample) this.samples++;
    const watch = isSample ? { generations: [] } : this.#watches.get(sampling.seed);
    if (!watch) throw new Error(`A request has the seed ${sampling.seed}, which no turn has.`);
    const generation = { ...request, output: [], begunAt: Date.now(), isRunning: true };
    watch.generations.push(generation);
    this.#running.set(id, { generation, watch, context: contextOf(prompt) });
  }

  #end({ id }) {
    const { generation } = this.#running.get(id);
    generation.isRunning = false;
    this.#sampler?.forget(generation);
    this.#running.delete(id);
  }

  async #step({ requests }) {
    const take = () => requests.map(({ id, mask }) => this.#take(this.#running.get(id), mask));
    let tokens = take();
    if (tokens.flat().length) await sleep(STEP_MS);
    else if (requests.length) {
      await Promise.race([sleep(IDLE_MS), new Promise((resolve) => (this.#wake = resolve))]);
      tokens = take();
    }
    return { tokens };
  }

  /** The next token in a list, or an empty list if the generation has to wait. */
  #take(running, mask) {
    const { generation, context } = running;
    if (generation.isKilled) return [];
    const step = { context, settings: Object.values(generation.sampling).join(" "), mask: maskName(mask) };
    const token = this.#endOfBudget(generation) ?? this.#memory.get(step);
    if (token === undefined) {
      if (this.#sampler) this.#sampler.want(generation, step, mask);
      else this.#noteMissing(running);
      return [];
    }
    // Masking only the draws that need it lets a follow-up with `min_tokens` go on from what is remembered.
    if (generation.output.length < generation.minTokens && generation.stopTokens.includes(token)) {
      return this.#take(running, this.#without(generation.stopTokens, mask));
    }
    generation.output.push(token);
    generation.hasGrammar ||= Boolean(mask);
    running.context = extend(context, token);
    this.#killIfDue(running);
    return [token];
  }

  #without(tokens, mask) {
    const bits = mask ? Buffer.from(mask, "base64") : Buffer.alloc(Math.ceil(this.#vocabulary.size / 8), 0xff);
    for (const token of tokens) bits[token >> 3] &= ~(1 << (token & 7));
    return bits.toString("base64");
  }

  /** vLLM enforces `thinking_token_budget` in its worker, by forcing the token that ends the reasoning. */
  #endOfBudget({ prompt, output, thinkingBudget }) {
    if (thinkingBudget === null) return undefined;
    const tokens = [...prompt, ...output];
    const end = this.#vocabulary.idOf("</think>");
    const start = tokens.lastIndexOf(this.#vocabulary.idOf("<think>"));
    return start > tokens.lastIndexOf(end) && tokens.length - start - 1 >= thinkingBudget ? end : undefined;
  }

  #killIfDue({ generation, watch }) {
    if (!watch.kill) return;
    const tokens = [...generation.prompt, ...generation.output];
    const lastMessage = this.#vocabulary.textOf(
      tokens.slice(tokens.lastIndexOf(this.#vocabulary.idOf("<|im_start|>"))),
    );
    if (!watch.kill.at.test(lastMessage.replace("<|im_start|>assistant\n", ""))) return;
    generation.isKilled = true;
    this.#sampler?.forget(generation);
    watch.kill.now();
    watch.kill = undefined;
  }

  #noteMissing(running) {
    running.missingSince ??= Date.now();
    if (Date.now() - running.missingSince < MISSING_LIMIT_MS) return;
    throw new Error(`A generation with the seed ${running.generation.sampling.seed} is not remembered. Drop --replay.`);
  }
}
