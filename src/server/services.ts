import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate, showsPastThoughts } from "../generate/index.ts";
import type { Memory } from "../memory/memory.ts";
import { openStore, type StoreOptions } from "../memory/open-store.ts";
import { restoreReasoning, withReasoning } from "../memory/with-reasoning.ts";
import { settled } from "../profile/profile.ts";
import { PROFILE_TTL_SECONDS, Profiles } from "../profile/profiles.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Store } from "../turn/store.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { HeldText } from "./held-text.ts";
import { logged, logStorageFailure } from "./log.ts";
import { COST } from "./reservation.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { pool, config } = c.get("deployment");
  const { rescues, timeouts } = config;
  const exchange = c.get("exchange");
  const { signal, traceparent } = exchange;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const options: GenerateOptions = {
    pool,
    profiles: settled(profilesFor(c)),
    rescues,
    timeouts,
    signal,
    waitUntil,
    traceparent,
  };
  const store = storeFor(c, {
    owner: c.get("client").owner,
    reserve: (bytes) => exchange.reservation.add(bytes * COST.textByte, config.memoryBudget),
  });
  const recall = store && { store, showsPastThoughts: (turn: Turn) => showsPastThoughts(turn, options) };
  const held = new HeldText(exchange);
  let turns = 0;
  return {
    run(turn) {
      if (turns++) exchange.reservation.add(exchange.bodyBytes * COST.choiceByte, config.memoryBudget);
      held.add(turn.messages);
      const run = (restored: Turn): TurnStream => {
        held.start(restored);
        return generate(restored, options);
      };
      return logged(recall ? withReasoning(turn, recall, run) : run(turn), c, turn.model);
    },
    holds: (value) => held.add(value),
    stop: (cause) => exchange.stop(cause),
    countTokens: async (turn) => countTokens(recall ? await restoreReasoning(turn, recall) : turn, options),
    store,
    tokens: c.get("client").tokens,
    waitUntil: (work) => exchange.extend(work),
  };
}

/** Profiles have a store of their own, under a name that is no key's digest. They are too small to count. */
export function profilesFor(c: AppContext): Profiles {
  const store = storeFor(c, { owner: "profiles", ttlSeconds: PROFILE_TTL_SECONDS, reserve: () => {} });
  return new Profiles((work) => c.executionCtx.waitUntil(work), store);
}

function storeFor(
  c: AppContext,
  options: Pick<StoreOptions, "owner" | "reserve"> & Partial<StoreOptions>,
): Store | undefined {
  const { storage } = c.get("deployment").config;
  if (!c.env.MEMORY || !storage) return undefined;
  return openStore({
    namespace: c.env.MEMORY as DurableObjectNamespace<Memory>,
    ttlSeconds: storage.ttlSeconds,
    waitUntil: (work) => c.executionCtx.waitUntil(work),
    onFailure: (failure) => logStorageFailure(c, failure),
    ...options,
  });
}
