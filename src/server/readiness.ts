import { TurnError } from "../turn/error.ts";
import { deploymentFor } from "./deployment.ts";
import type { AppContext } from "./env.ts";

/** `GET /readyz`: 200 while keys are set and some origin lists a model. It tells no more, since anyone may ask. */
export async function readiness(c: AppContext): Promise<Response> {
  return (await isReady(c)) ? c.json({ status: "ready" }) : c.json({ status: "unavailable" }, 503);
}

async function isReady(c: AppContext): Promise<boolean> {
  const deployment = await deploymentFor(c.env).catch((thrown: unknown) => {
    if (!(thrown instanceof TurnError)) throw thrown;
  });
  const { isOpenToLocal, isDemo, isDraining } = c.env.SERVE_HOST ?? {};
  if (isDraining) return false;
  if (!deployment || !(deployment.config.keys.length || deployment.config.allowAnonymous || isOpenToLocal))
    return false;
  // A server that is set up for others has the demo only because its origins were forgotten, or mistyped.
  if (isDemo && !isOpenToLocal) return false;
  return deployment.pool.isReady((work) => c.executionCtx.waitUntil(work));
}
