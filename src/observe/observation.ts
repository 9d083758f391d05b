import type { GenerateOptions } from "../generate/index.ts";
import type { Outbox } from "../generate/outbox.ts";
import { replay } from "../generate/replay.ts";
import { conversationKey } from "../origin/affinity.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Model } from "../origin/find-model.ts";
import type { PoolMember } from "../origin/member.ts";
import type { TurnStream } from "../turn/events.ts";
import { newId } from "../turn/id.ts";
import { LIMITS } from "../turn/limits.ts";
import type { ChatDelta } from "../turn/piece.ts";
import type { Turn } from "../turn/turn.ts";
import { isObject } from "../turn/turn.ts";

/** Deltas are joined up to about this length, so that a long reply is not held as an object for each token. */
const JOINED_LENGTH = 256;
/** A longer reply is served, but not judged. A call's deltas count with their JSON. */
const MAX_LENGTH = 2 * LIMITS.outputText;

/** One turn that the server's own chat route serves. It keeps the reply, to find what the proxy would have made of it. */
export class Observation {
  readonly model: Model;
  readonly options: GenerateOptions;
  /** Why the server said that it finished, in its own word. */
  finish: string | undefined;
  readonly #deltas: Required<Pick<ChatDelta, "text" | "reasoning" | "toolCalls" | "tokens">>[] = [];
  #length = 0;
  #member: PoolMember | undefined;

  constructor(model: Model, options: GenerateOptions) {
    this.model = model;
    this.options = options;
  }

  /**
   * Asks the best origin, and asks again only if the connection fails before any answer.
   *
   * @param ask Is given the request's id. It announces the generation, and reads the reply to its end.
   */
  async serve(
    turn: Turn | undefined,
    outbox: Outbox,
    ask: (member: PoolMember, id: string) => Promise<void>,
  ): Promise<void> {
    const { pool, rescues, signal } = this.options;
    const candidates = pool.candidatesFor(this.model, turn ? conversationKey(turn) : { key: "" });
    const release = candidates.occupy();
    try {
      for (;;) {
        const member = candidates.best();
        this.#member = member;
        member.counts.generations++;
        try {
          await ask(member, newId("gen_"));
          return member.markWell();
        } catch (error) {
          if (!(error instanceof OriginFailure) || signal.aborted) throw error;
          const next = error.isUnreached ? await candidates.failed(member, error, false, signal) : "none";
          if (next === "reconnect") continue;
          // An error of the server's own may be this request's doing, and must not move everyone off their caches.
          if (!error.isUnreached && error.kind !== "broken") member.markFailed(error);
          outbox.add({ type: "origin-failure", origin: member.client.name, model: this.model.id, error });
          if (next === "none" || rescues.off.has("failover")) throw error;
        }
      }
    } catch (error) {
      // A reply that fails is not replayed, so its trace has only this.
      if (turn?.trace) outbox.add({ type: "raw", text: this.#deltas.map(writtenIn).join("") });
      throw error;
    } finally {
      release();
      await outbox.send();
    }
  }

  add({ text, reasoning, toolCalls, tokens = 1 }: ChatDelta): void {
    this.#length += text.length + reasoning.length + (toolCalls.length && JSON.stringify(toolCalls).length);
    if (this.#length > MAX_LENGTH) return;
    const last = this.#deltas.at(-1);
    const isSameField =
      last && !toolCalls.length && !last.toolCalls.length && (text ? !last.reasoning && !reasoning : !last.text);
    if (!isSameField || last.text.length + last.reasoning.length > JOINED_LENGTH) {
      this.#deltas.push({ text, reasoning, toolCalls, tokens });
      return;
    }
    last.text += text;
    last.reasoning += reasoning;
    last.tokens += tokens;
  }

  /** What the proxy would have made of the same reply, up to where it would have asked again. */
  replay(turn: Turn): TurnStream {
    return async (sink) => {
      if (!this.#member || !this.finish || this.#length > MAX_LENGTH) return;
      const { model, options } = this;
      const profile = await options.profiles.profileOf(this.#member, model);
      const setting = { ...model.setting, model: undefined, route: "chat" as const };
      const recording = { name: this.#member.client.name, model: model.id, setting, events: () => this.#events() };
      await replay(turn, recording, profile, options.rescues)(sink);
    };
  }

  #events(): object[] {
    let output = 0;
    const events = this.#deltas.map(({ text: content, reasoning, toolCalls: tool_calls, tokens }) => {
      output += tokens;
      return { choices: [{ delta: { content, reasoning, tool_calls } }], usage: { completion_tokens: output } };
    });
    return [...events, { choices: [{ finish_reason: this.finish }] }];
  }
}

function writtenIn({ reasoning, text, toolCalls }: ChatDelta): string {
  const calls = toolCalls.map((call) =>
    isObject(call) && isObject(call.function) ? Object.values(call.function).join("") : "",
  );
  return reasoning + text + calls.join("");
}
