// Tells the engine what the model writes, and keeps what the engine reports of each generation.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isSample, sampleText } from "./samples.mjs";

const idsOf = (runs) => runs.flatMap(({ ids }) => ids);

/** The other end of script_server.py. */
export class ScriptedModel {
  /**
   * What the engine has run since `play`. `runs` is the prompt that it really got, as runs of control or ordinary
   * tokens. `constrained` says that a grammar masked the first token, and `blocked` names a token that one forbade.
   * When it has ended, it has `sampled` tokens, which are the runs in `written`, and `unwritten` were left of its script.
   * The proxy's samples are answered apart, and are not listed.
   */
  generations = [];
  /** The proxy's samples since `play`. */
  samples = [];
  #write;
  #blocked;
  #writer;

  /** `writer` is from families.mjs, and says how this model begins a turn. */
  constructor(writer) {
    this.#writer = writer;
  }

  /**
   * From now on `write(generation, position)` gives `{text, secondsPerToken?, dies?, pauseAfter?, skipsForbiddenSpace?}`.
   * The signal fires if a grammar forbids that text. So does an `onBlocked` that `write` gives the generation.
   */
  play(write) {
    this.generations = [];
    this.samples = [];
    this.#write = write;
    this.#blocked = new AbortController();
    return this.#blocked.signal;
  }

  /** Whether the engine has dropped every generation, within a few seconds. */
  async settles() {
    for (let tries = 0; tries < 1000; tries++) {
      if (this.generations.every((generation) => "unwritten" in generation)) return true;
      await sleep(10);
    }
    return false;
  }

  /** Starts the server that the engine talks to, and returns its URL. */
  async listen(port = 0) {
    const server = createServer(async (request, response) => {
      response.end(JSON.stringify(this.#hear(request.url, await json(request))));
    });
    await once(server.listen(port, "127.0.0.1").unref(), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  }

  #hear(event, facts) {
    if (event === "/begin") return this.#begin(facts);
    const generation = this.generations.findLast(({ id }) => id === facts.id);
    if (generation && event === "/end") Object.assign(generation, facts, { sampled: idsOf(facts.written).length });
    if (generation && event === "/blocked") {
      generation.blocked = facts.token;
      const error = new Error(`vLLM's grammar forbids the token ${JSON.stringify(facts.token)}`);
      this.#blocked.abort(error);
      generation.onBlocked?.(error);
    }
    return {};
  }

  #begin(facts) {
    const promptIds = idsOf(facts.runs);
    const prompt = facts.runs.map((run) => run.text).join("");
    const generation = { ...facts, prompt, promptIds, promptTokens: promptIds.length };
    if (isSample(generation)) {
      this.samples.push(generation);
      return { text: sampleText(this.#writer, generation) };
    }
    this.generations.push(generation);
    return this.#write(generation, this.generations.length - 1);
  }
}
