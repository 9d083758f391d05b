// An observed turn on Responses or Messages. It is put into Chat's words and back, and nothing else is done to it.

import type { RawCall } from "../calls/read-call.ts";
import type { FinishReason } from "../engines/engine.ts";
import { CallSender } from "../generate/call-sender.ts";
import { argumentsFault } from "../generate/fault.ts";
import { withDefaults } from "../generate/model-settings.ts";
import { Outbox } from "../generate/outbox.ts";
import { StopStrings } from "../guards/stop-strings.ts";
import { parseJson } from "../json/json-text.ts";
import { ParsedCalls } from "../markup/reader/parsed-calls.ts";
import type { Chunk } from "../origin/event-reader.ts";
import type { Generation } from "../origin/generation.ts";
import { blankProfile, fixedProfile } from "../profile/profile.ts";
import { NO_LOOPS } from "../prompt/loops.ts";
import { NEW_TURN, Routes } from "../routes/index.ts";
import { TurnError } from "../turn/error.ts";
import type { Finish, TurnStream, Usage } from "../turn/events.ts";
import type { Turn } from "../turn/turn.ts";
import { isObject } from "../turn/turn.ts";
import type { Observation } from "./observation.ts";

export function translated(requested: Turn, observation: Observation): TurnStream {
  return async (sink) => {
    const { signal, timeouts, traceparent } = observation.options;
    const model = {
      ...observation.model,
      setting: { ...observation.model.setting, repairs: false, route: "chat" as const },
    };
    const turn = withDefaults(requested, model);
    const profiles = fixedProfile(blankProfile(model));
    const routes = new Routes({ turn, model, signal, profiles, loops: NO_LOOPS });
    const messages = turn.prefill ? [{ kind: "answer" as const, text: turn.prefill, isOpen: true }] : [];
    const outbox = new Outbox(sink);
    await observation.serve(turn, outbox, async (member, id) => {
      const plan = { ...NEW_TURN, messages, maxTokens: turn.maxTokens };
      const { generation, trace } = await routes.prepare(plan, { member, id, traceparent, isInCall: () => false });
      outbox.add({ type: "generation", origin: member.client.name, id, model: model.id, route: "chat", ...trace });
      const reply = new PlainReply(turn, outbox);
      try {
        for await (const chunks of generation.read(member.client, timeouts, signal)) {
          outbox.start();
          for (const chunk of chunks) {
            observation.add(chunk);
            reply.take(chunk);
          }
          if (reply.stopString !== undefined) break;
          await outbox.send();
        }
      } finally {
        outbox.add({ type: "usage", usage: reply.usageOf(generation), wasted: 0 });
      }
      const finish = generation.finish === "paused" || reply.stopString !== undefined ? undefined : generation.finish;
      observation.finish = finish ?? "stop";
      const reason = reply.end(finish ?? "stop");
      const report = { repairs: [], generations: 1, observed: true as const };
      outbox.add({ type: "finish", reason, stopString: reply.stopString, usage: reply.usageOf(generation), report });
    });
  };
}

/** Passes a reply on as the server filed it. */
class PlainReply {
  readonly #outbox: Outbox;
  readonly #stops: StopStrings;
  readonly #calls = new ParsedCalls({ open() {}, preview() {}, end: (call, isClosed) => isClosed && this.#send(call) });
  #hasCalls = false;
  #reasoningTokens = 0;

  constructor({ stop }: Turn, outbox: Outbox) {
    this.#outbox = outbox;
    this.#stops = new StopStrings(stop);
  }

  get stopString(): string | undefined {
    return this.#stops.found;
  }

  take({ reasoning, text, toolCalls, tokens, logprobs }: Chunk): void {
    if (reasoning) this.#reasoningTokens += tokens;
    this.#outbox.write("reasoning", reasoning);
    const shown = this.#stops.push(text);
    if (text && logprobs.length) this.#outbox.add({ type: "text", text: shown, tokens: logprobs });
    else this.#outbox.write("text", shown);
    this.#calls.push(toolCalls);
  }

  usageOf({ usage }: Generation): Usage {
    return { ...usage, reasoning: this.#reasoningTokens };
  }

  end(finish: FinishReason): Finish["reason"] {
    this.#outbox.write("text", this.#stops.flush());
    if (this.stopString === undefined) this.#calls.end(finish !== "stop");
    return finish === "stop" && this.#hasCalls ? "tool_calls" : finish;
  }

  /** These APIs have no place for arguments that are not an object. */
  #send({ name, text }: RawCall): void {
    const json = text?.trim() || "{}";
    if (!isObject(parseJson(json))) {
      const { rescue: fault, problem } = argumentsFault(name.slice(0, 200), "are not a JSON object.");
      throw new TurnError("broken_turn", problem).because({ fault });
    }
    new CallSender(name, this.#outbox).close({ name, arguments: json, repairs: [] });
    this.#hasCalls = true;
  }
}
