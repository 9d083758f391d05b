import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate } from "../generate/index.ts";
import type { Memory } from "../memory/memory.ts";
import { openStore } from "../memory/open-store.ts";
import { restoreReasoning, withReasoning } from "../memory/with-reasoning.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Store } from "../turn/store.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { HeldText } from "./held-text.ts";
import { logged, logStorageFailure } from "./log.ts";
import { COST } from "./reservation.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { pool, config } = c.get("site");
  const { rescues, timeouts } = config;
  const exchange = c.get("exchange");
  const { signal, traceparent } = exchange;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const options: GenerateOptions = { pool, rescues, timeouts, signal, waitUntil, traceparent };
  const store = storeFor(c, waitUntil);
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
      return logged(store ? withReasoning(turn, store, run) : run(turn), c, turn.model);
    },
    holds: (value) => held.add(value),
    stop: (cause) => exchange.stop(cause),
    countTokens: async (turn) => countTokens(store ? await restoreReasoning(turn, store) : turn, options),
    store,
    waitUntil: (work) => exchange.extend(work),
  };
}

function storeFor(c: AppContext, waitUntil: Services["waitUntil"]): Store | undefined {
  const { storage, memoryBudget } = c.get("site").config;
  if (!c.env.MEMORY || !storage) return undefined;
  return openStore({
    namespace: c.env.MEMORY as DurableObjectNamespace<Memory>,
    owner: c.get("client").owner,
    ttlSeconds: storage.ttlSeconds,
    waitUntil,
    reserve: (bytes) => c.get("exchange").reservation.add(bytes * COST.textByte, memoryBudget),
    onFailure: (failure) => logStorageFailure(c, failure),
  });
}
