import type { Next } from "hono";
import { cors } from "hono/cors";
import { TurnError } from "../turn/error.ts";
import { authenticate } from "./auth.ts";
import { deploymentFor } from "./deployment.ts";
import type { AppContext, Env } from "./env.ts";
import { track } from "./track.ts";

const EXPOSED_HEADERS = ["x-request-id", "request-id", "retry-after", "x-should-retry"];

/** What a request passes, in this order, on every route that needs a key. */
export const GUARDS = [
  track,
  (c: AppContext, next: Next) => openDeployment(c, next, c.env),
  refuseWhileDraining,
  authenticate,
] as const;

/** The same for a route that reaches no origin, and so works while the settings for origins are wrong. */
export const KEY_GUARDS = [
  track,
  (c: AppContext, next: Next) => openDeployment(c, next, { ...c.env, ORIGINS: undefined, MODELS: undefined }),
  authenticate,
] as const;

/** Reads the settings, and answers for CORS if that is set. */
async function openDeployment(c: AppContext, next: Next, env: Env): Promise<Response | undefined> {
  c.set("deployment", await deploymentFor(env));
  const { corsOrigins } = c.get("deployment").config;
  const origin = corsOrigins.includes("*") ? "*" : corsOrigins;
  const preflight = await (origin.length
    ? cors({ origin, exposeHeaders: EXPOSED_HEADERS, maxAge: 86_400 })(c, next)
    : next());
  return preflight instanceof Response ? preflight : undefined;
}

/** What only reads, such as `/metrics`, is still answered. */
function refuseWhileDraining(c: AppContext, next: Next): Promise<void> {
  if (!c.env.SERVE_HOST?.isDraining || c.req.method !== "POST") return next();
  throw new TurnError("shutting_down", "The proxy is shutting down, and takes no new requests. Try again.");
}
