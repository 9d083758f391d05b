import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate, showsPastThoughts } from "../generate/index.ts";
import { restoreReasoning, withReasoning } from "../memory/with-reasoning.ts";
import { Observation } from "../observe/observation.ts";
import { conversationHash, isObserved } from "../observe/side.ts";
import { translated } from "../observe/translated.ts";
import { settled } from "../profile/profile.ts";
import { Profiles } from "../profile/profiles.ts";
import type { ServedTurn } from "../traffic/accounted.ts";
import { checkTurn } from "../turn/check-turn.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { HeldText } from "./held-text.ts";
import { mayCapture, reported } from "./report.ts";
import { COST } from "./reservation.ts";
import { clientStore, profileStore } from "./stores.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { config } = c.get("deployment");
  const exchange = c.get("exchange");
  const options = generateOptions(c);
  const store = clientStore(c);
  const recall = store && { store, showsPastThoughts: (turn: Turn) => showsPastThoughts(turn, options) };
  const held = new HeldText(exchange);
  let turns = 0;
  return {
    run(requested) {
      if (turns++) exchange.reservation.add(exchange.bodyBytes * COST.choiceByte, config.memoryBudget);
      held.add(requested.messages);
      // The inspector asks for a trace. Its turns are always mended, and are no part of the traffic.
      const isInspected = Boolean(requested.trace);
      const captures = !isInspected && mayCapture(c, requested);
      const turn = captures ? { ...requested, trace: true } : requested;
      // An API may hide the reasoning from its client because it is stored, so an observed turn's is stored too.
      const recalling = (serve: (restored: Turn) => TurnStream): TurnStream => {
        const run = (restored: Turn): TurnStream => {
          held.start(restored);
          return serve(restored);
        };
        return recall ? withReasoning(turn, recall, run) : run(turn);
      };
      const mended = (): ServedTurn => ({ stream: recalling((restored) => generate(restored, options)) });
      const eitherWay = async (): Promise<ServedTurn> => {
        checkTurn(turn);
        const observation = await observationOf(c, turn.model, turn);
        if (!observation) return mended();
        return { stream: recalling((restored) => translated(restored, observation)), replay: observation.replay(turn) };
      };
      const conversation = isInspected ? undefined : conversationHash(turn);
      return reported(
        c,
        { model: turn.model, trace: captures },
        conversation,
        config.observe && !isInspected ? eitherWay : mended,
      );
    },
    holds: (value) => held.add(value),
    stop: (cause) => exchange.stop(cause),
    countTokens: async (turn) => countTokens(recall ? await restoreReasoning(turn, recall) : turn, options),
    store,
    tokens: c.get("client").tokens,
    waitUntil: (work) => exchange.extend(work),
  };
}

export function generateOptions(c: AppContext): GenerateOptions {
  const { pool, config } = c.get("deployment");
  const { signal, traceparent } = c.get("exchange");
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const { rescues, timeouts } = config;
  return { pool, profiles: settled(profilesFor(c)), rescues, timeouts, signal, waitUntil, traceparent };
}

export function profilesFor(c: AppContext): Profiles {
  return new Profiles((work) => c.executionCtx.waitUntil(work), profileStore(c));
}

/** Undefined if the turn is to be mended. */
export async function observationOf(
  c: AppContext,
  name: string,
  turn: Turn | undefined,
): Promise<Observation | undefined> {
  const options = generateOptions(c);
  const model = await options.pool.resolve(name, options.waitUntil);
  const { config } = c.get("deployment");
  return isObserved(config, c.get("client").label, model, turn) ? new Observation(model, options) : undefined;
}
