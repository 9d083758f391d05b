import { TurnError } from "../turn/error.ts";
import type { AppContext } from "./env.ts";
import { siteFor } from "./site.ts";

/** The route needs no key, so this bounds how often a stranger can make the proxy ask an origin. */
const FRESH_MS = 2000;

/** `GET /readyz`: 200 while keys are set and some origin lists a model. It tells no more, since anyone may ask. */
export async function readiness(c: AppContext): Promise<Response> {
  return (await isReady(c)) ? c.json({ status: "ready" }) : c.json({ status: "unavailable" }, 503);
}

async function isReady(c: AppContext): Promise<boolean> {
  const site = await siteFor(c.env).catch((thrown: unknown) => {
    if (!(thrown instanceof TurnError)) throw thrown;
  });
  if (!site || !(site.keys.length || site.config.allowAnonymous)) return false;
  const answers = site.pool.members.map(async (member) => {
    if (Date.now() - member.askedAt > FRESH_MS) await member.refresh();
    if (member.listError || !member.models?.length) throw member.listError;
  });
  // One good answer is enough, so an origin that hangs delays nothing.
  c.executionCtx.waitUntil(Promise.allSettled(answers));
  return Promise.any(answers).then(
    () => true,
    () => false,
  );
}
