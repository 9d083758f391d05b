import type { Services } from "../api/services.ts";
import { countTokens, type GenerateOptions, generate } from "../generate/index.ts";
import type { AppContext } from "./env.ts";
import { logged } from "./log.ts";

/** Connects one authenticated request to the pipeline. */
export function servicesFor(c: AppContext): Services {
  const { site, client, requestId } = c.var;
  const { rescues, timeouts } = site.config;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const options: GenerateOptions = { pool: site.pool, rescues, timeouts, signal: c.req.raw.signal, waitUntil };
  return {
    run(turn, signal) {
      const stream = generate(
        turn,
        signal ? { ...options, signal: AbortSignal.any([options.signal, signal]) } : options,
      );
      return logged(stream, { request_id: requestId, key: client.label, route: c.req.path, model: turn.model });
    },
    countTokens: (turn) => countTokens(turn, options),
    waitUntil,
  };
}
