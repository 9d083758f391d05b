// Asks for cases side by side, and has the scripted model write each one's turn.
import { askChat, PATIENCE_MS } from "../vllm/ask-chat.mjs";
import { ScriptedModel } from "../vllm/scripted-model.mjs";
import { goOn } from "./go-on.mjs";
import { LABEL } from "./make-case.mjs";

/** One family's model. A case is in at most one play at a time, since its label is all that the engine sees of it. */
export class Player {
  #family;
  #model;
  #plays = new Map();

  constructor(family) {
    this.#family = family;
    this.#model = new ScriptedModel(family);
    // A grammar may forbid the blank line after a thought, and a model then does without it.
    this.#model.play((generation) => ({ text: this.#write(generation), skipsForbiddenSpace: true }));
  }

  /** The URL for the engine. */
  listen() {
    return this.#model.listen();
  }

  /** Resolves to `askChat`'s reply, with the engine's `generations`. It `isPrevented` if a grammar forbade the turn. */
  async play(each, url, model) {
    const play = { each, generations: [], blocked: new AbortController() };
    this.#plays.set(each.index, play);
    const signal = AbortSignal.any([play.blocked.signal, AbortSignal.timeout(PATIENCE_MS)]);
    const { events: _, ...reply } = await askChat(url, { model, ...each.request }, signal).catch((error) => ({
      error: { text: error.message },
    }));
    this.#plays.delete(each.index);
    return { ...reply, generations: play.generations, isPrevented: play.blocked.signal.aborted };
  }

  #write(generation) {
    const play = this.#plays.get(Number(LABEL.exec(generation.prompt)?.[1]));
    if (!play) return "";
    generation.onBlocked = (error) => play.blocked.abort(error);
    const text = goOn(this.#family, play.each, generation);
    play.generations.push({ prompt: generation.prompt, text });
    return text;
  }
}
