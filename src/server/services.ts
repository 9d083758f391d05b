import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate } from "../generate/index.ts";
import type { Memory } from "../memory/memory.ts";
import { openStore } from "../memory/open-store.ts";
import { restoreReasoning, withReasoning } from "../memory/with-reasoning.ts";
import { clientLeft } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Store } from "../turn/store.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { logged, logStorageFailure, type RequestLabels } from "./log.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { pool, config } = c.get("site");
  const { rescues, timeouts } = config;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const stopper = new AbortController();
  c.req.raw.signal.addEventListener("abort", () => stopper.abort(clientLeft()));
  const options: GenerateOptions = { pool, rescues, timeouts, signal: stopper.signal, waitUntil };
  const labels = { request_id: c.get("requestId"), key: c.get("client").label };
  const store = storeFor(c, labels, waitUntil);
  return {
    run(turn) {
      const run = (restored: Turn): TurnStream => generate(restored, options);
      const stream = store ? withReasoning(turn, store, run) : run(turn);
      return logged(stream, { ...labels, route: c.req.path, model: turn.model });
    },
    stop: (cause) => stopper.abort(cause),
    countTokens: async (turn) => countTokens(store ? await restoreReasoning(turn, store) : turn, options),
    store,
    waitUntil,
  };
}

function storeFor(c: AppContext, labels: RequestLabels, waitUntil: Services["waitUntil"]): Store | undefined {
  const { storage } = c.get("site").config;
  if (!c.env.MEMORY || !storage) return undefined;
  return openStore({
    namespace: c.env.MEMORY as DurableObjectNamespace<Memory>,
    owner: c.get("client").owner,
    ttlSeconds: storage.ttlSeconds,
    waitUntil,
    onFailure: () => logStorageFailure(labels),
  });
}
