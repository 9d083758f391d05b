// Tells the engine what the model writes, and keeps what the engine reports of each generation.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** The other end of scripted_executor.py. */
export class ScriptedModel {
  /**
   * What the engine has run since `play`. `runs` is the prompt that it really got, as runs of control or ordinary
   * tokens. `constrained` says that a grammar masked the first token, and `blocked` names a token that one forbade.
   * When it has ended, it has `sampled` tokens, and `unwritten` were left of its script.
   */
  generations = [];
  #write;
  #blocked;

  /**
   * From now on `write(generation, position)` gives `{text, secondsPerToken, dies?, pauseAfter?}`.
   * The signal fires if a grammar forbids that text.
   */
  play(write) {
    this.generations = [];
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
    if (event === "/begin") {
      const generation = { ...facts, prompt: facts.runs.map((run) => run.text).join("") };
      this.generations.push(generation);
      return this.#write(generation, this.generations.length - 1);
    }
    const generation = this.generations.find(({ id }) => id === facts.id);
    if (generation && event === "/end") Object.assign(generation, facts);
    if (generation && event === "/blocked") {
      generation.blocked = facts.token;
      this.#blocked.abort(new Error(`vLLM's grammar forbids the token ${JSON.stringify(facts.token)}`));
    }
    return {};
  }
}
