import type { Next } from "hono";
import { ReasoningTokens } from "../api/reasoning-token.ts";
import type { ClientKey } from "../config/keys.ts";
import { TurnError } from "../turn/error.ts";
import type { AppContext, Client, KnownKey } from "./env.ts";
import { checkLocal } from "./local-request.ts";
import { limitRate } from "./rate-limit.ts";

const CLOSED =
  "This proxy is closed until it has client keys. Set them with `wrangler secret put API_KEYS` or, for `wrangler dev`, as API_KEYS in .dev.vars. Or set ALLOW_ANONYMOUS to true.";

/** Keys are compared as digests, which have one length, so that the comparison can take constant time. */
function digest(key: string): Promise<ArrayBuffer> {
  return crypto.subtle.digest("SHA-256", new TextEncoder().encode(key));
}

/** What is kept of a key, to know it by. */
export async function knownKey({ label, key }: ClientKey, isOperator: boolean): Promise<KnownKey> {
  // The owner is a name that storage sees, so the sealing key is not derived from it.
  const [bytes, sealingKey] = await Promise.all([digest(key), digest(`harmony-edge reasoning tokens\n${key}`)]);
  const tokens = new ReasoningTokens(new Uint8Array(sealingKey));
  return { digest: bytes, client: { label, owner: hex(bytes), isOperator, tokens } };
}

/** Lets a request through only with a client key, and within that key's rate limit. */
export async function authenticate(c: AppContext, next: Next): Promise<void> {
  const bearer = c.req.header("authorization")?.replace(/^\s*Bearer\s*/i, "");
  const offered = [bearer, c.req.header("x-api-key")].flatMap((key) => key?.trim() || []);
  c.set("client", await identify(offered, c));
  await limitRate(c);
  await next();
}

/** Lets only an operator through, unless the proxy has no keys at all. It follows `authenticate`. */
export async function requireOperator(c: AppContext, next: Next): Promise<void> {
  if (c.get("deployment").keys.length && !c.get("client").isOperator) {
    throw new TurnError("permission_denied", "This shows every client's usage, so it needs a key from OPERATOR_KEYS.");
  }
  await next();
}

/** The same for what even a proxy with no keys must not show to all. `serve` on loopback shows it to its own machine. */
export async function requireOperatorOrLocal(c: AppContext, next: Next): Promise<void> {
  if (c.env.SERVE_HOST?.isOpenToLocal || c.get("client").isOperator) return requireOperator(c, next);
  throw new TurnError("permission_denied", "This shows every client's turns, so it needs a key from OPERATOR_KEYS.");
}

async function identify(offered: string[], c: AppContext): Promise<Client> {
  const { config, keys } = c.get("deployment");
  for (const key of keys.length ? offered : []) {
    const given = await digest(key);
    const [match] = keys.filter((known) => crypto.subtle.timingSafeEqual(known.digest, given));
    if (match) return match.client;
  }
  if (!config.keys.length) {
    if (c.env.SERVE_HOST?.isOpenToLocal) checkLocal(c.req.raw, config.corsOrigins);
    else if (!config.allowAnonymous) throw new TurnError("misconfigured", CLOSED).because({ setting: "API_KEYS" });
    return (await knownKey({ label: "anonymous", key: offered[0] ?? "" }, false)).client;
  }
  const problem = offered.length ? "The API key is not one of this proxy's." : "The request has no API key.";
  throw new TurnError("invalid_api_key", `${problem} Send one as "Authorization: Bearer KEY" or "x-api-key: KEY".`);
}

function hex(bytes: ArrayBuffer): string {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
