import type { Next } from "hono";
import { cors } from "hono/cors";
import { authenticate } from "./auth.ts";
import type { AppContext } from "./env.ts";
import { siteFor } from "./site.ts";
import { track } from "./track.ts";

const EXPOSED_HEADERS = ["x-request-id", "request-id", "retry-after", "x-should-retry"];

/** What a request passes, in this order, on every route that needs a key. */
export const GUARDS = [track, openSite, authenticate] as const;

/** Reads the settings, and answers for CORS if that is set. */
async function openSite(c: AppContext, next: Next): Promise<Response | undefined> {
  c.set("site", await siteFor(c.env));
  const { corsOrigins } = c.get("site").config;
  const origin = corsOrigins.includes("*") ? "*" : corsOrigins;
  const preflight = await (origin.length
    ? cors({ origin, exposeHeaders: EXPOSED_HEADERS, maxAge: 86_400 })(c, next)
    : next());
  return preflight instanceof Response ? preflight : undefined;
}
