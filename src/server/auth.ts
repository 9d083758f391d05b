import type { Next } from "hono";
import type { ClientKey } from "../config/keys.ts";
import { TurnError } from "../turn/error.ts";
import type { AppContext, Client, KnownKey, Site } from "./env.ts";
import { limitRate } from "./rate-limit.ts";

const CLOSED =
  "This proxy is closed until it has client keys. Set them with `wrangler secret put API_KEYS`, or set ALLOW_ANONYMOUS to true.";

/** Keys are compared as digests, which have one length, so that the comparison can take constant time. */
function digest(key: string): Promise<ArrayBuffer> {
  return crypto.subtle.digest("SHA-256", new TextEncoder().encode(key));
}

/** What is kept of a client's key, to know it by. */
export async function knownKey({ label, key }: ClientKey): Promise<KnownKey> {
  const bytes = await digest(key);
  return { digest: bytes, client: { label, owner: hex(bytes) } };
}

/** Lets a request through only with a client key, and within that key's rate limit. */
export async function authenticate(c: AppContext, next: Next): Promise<void> {
  const bearer = c.req.header("authorization")?.replace(/^\s*Bearer\s*/i, "");
  const offered = [bearer, c.req.header("x-api-key")].flatMap((key) => key?.trim() || []);
  c.set("client", await identify(offered, c.get("site")));
  await limitRate(c);
  await next();
}

async function identify(offered: string[], { config, keys }: Site): Promise<Client> {
  if (!config.keys.length) {
    if (!config.allowAnonymous) throw new TurnError("misconfigured", CLOSED);
    return { label: "anonymous", owner: hex(await digest(offered[0] ?? "")) };
  }
  for (const key of offered) {
    const given = await digest(key);
    const [match] = keys.filter((known) => crypto.subtle.timingSafeEqual(known.digest, given));
    if (match) return match.client;
  }
  const problem = offered.length ? "The API key is not one of this proxy's." : "The request has no API key.";
  throw new TurnError("invalid_api_key", `${problem} Send one as "Authorization: Bearer KEY" or "x-api-key: KEY".`);
}

function hex(bytes: ArrayBuffer): string {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
