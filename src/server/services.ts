import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate } from "../generate/index.ts";
import type { Memory } from "../memory/memory.ts";
import { openStore } from "../memory/open-store.ts";
import { restoreReasoning, withReasoning } from "../memory/with-reasoning.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Store } from "../turn/store.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { logged } from "./log.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { site, client, requestId } = c.var;
  const { rescues, timeouts } = site.config;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const options: GenerateOptions = { pool: site.pool, rescues, timeouts, signal: c.req.raw.signal, waitUntil };
  const store = storeFor(c, waitUntil);
  return {
    run(turn, signal) {
      const ownOptions = signal ? { ...options, signal: AbortSignal.any([options.signal, signal]) } : options;
      const run = (restored: Turn): TurnStream => generate(restored, ownOptions);
      const stream = store ? withReasoning(turn, store, run) : run(turn);
      return logged(stream, { request_id: requestId, key: client.label, route: c.req.path, model: turn.model });
    },
    countTokens: async (turn) => countTokens(store ? await restoreReasoning(turn, store) : turn, options),
    store,
    waitUntil,
  };
}

function storeFor(c: AppContext, waitUntil: Services["waitUntil"]): Store | undefined {
  const { site, client, requestId } = c.var;
  if (!c.env.MEMORY || !site.config.storage) return undefined;
  return openStore({
    namespace: c.env.MEMORY as DurableObjectNamespace<Memory>,
    owner: client.owner,
    ttlSeconds: site.config.storage.ttlSeconds,
    waitUntil,
    onFailure: () =>
      console.warn(JSON.stringify({ event: "storage_failure", request_id: requestId, key: client.label })),
  });
}
