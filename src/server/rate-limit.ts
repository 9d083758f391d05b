import { TurnError } from "../turn/error.ts";
import type { AppContext } from "./env.ts";

const MINUTE_MS = 60_000;
/** Anonymous clients are told apart by address, of which there is no end. */
const MAX_BUCKETS = 10_000;

/** When each client will have its whole allowance again. It outlasts a reload of the settings. */
const restedAt = new Map<string, number>();

/** Counts a request against `RATE_LIMIT_PER_MINUTE` and the `RATE_LIMITER` binding, and throws if it is past either. */
export async function limitRate(c: AppContext): Promise<void> {
  const { keys, requestsPerMinute } = c.get("deployment").config;
  if (!requestsPerMinute && !c.env.RATE_LIMITER) return;
  // Where anyone may choose a key, a limit for each key would limit nobody.
  const key = keys.length ? c.get("client").owner : addressOf(c);
  const waitMs = requestsPerMinute ? take(key, requestsPerMinute) : 0;
  if (waitMs) throw tooMany(waitMs);
  if ((await c.env.RATE_LIMITER?.limit({ key }))?.success === false) throw tooMany();
}

/** A token bucket that holds a minute's requests. Gives 0, or how long it is until there is a token. */
function take(key: string, perMinute: number): number {
  const now = Date.now();
  const next = Math.max(restedAt.get(key) ?? 0, now) + MINUTE_MS / perMinute;
  const waitMs = Math.round(next - now - MINUTE_MS);
  if (waitMs > 0) return waitMs;
  if (restedAt.size >= MAX_BUCKETS) restedAt.clear();
  restedAt.set(key, next);
  return 0;
}

/** Only Cloudflare vouches for its header. Under `serve`, a client could write anything there. */
function addressOf(c: AppContext): string {
  return c.env.SERVE_HOST?.peer.replace(/:\d+$/, "") ?? c.req.header("cf-connecting-ip") ?? "";
}

/** The binding does not say how long to wait. */
function tooMany(waitMs?: number): TurnError {
  const error = new TurnError("rate_limit_exceeded", "This key has made too many requests. Try again shortly.");
  if (waitMs) error.retryAfter = String(Math.ceil(waitMs / 1000));
  return error.because({ limit: waitMs ? "RATE_LIMIT_PER_MINUTE" : "RATE_LIMITER" });
}
