import { Hono } from "hono";
import { inspector } from "./inspector/index.ts";
import { apis, errorBodyFor } from "./server/apis.ts";
import type { AppContext, AppEnv } from "./server/env.ts";
import { GUARDS } from "./server/guards.ts";
import { logBug, logRequest } from "./server/log.ts";
import { getModel, listModels, listOrigins } from "./server/models.ts";
import { PASS_THROUGH_PATHS, passThrough } from "./server/pass-through.ts";
import { routePath } from "./server/path.ts";
import { discardBody } from "./server/read-body.ts";
import { readiness } from "./server/readiness.ts";
import { traffic } from "./traffic/routes.ts";
import { type ErrorCode, TurnError } from "./turn/error.ts";

/** SDKs retry any 5xx. These would fail again, and a broken turn has already cost several generations. */
const FINAL: readonly ErrorCode[] = ["misconfigured", "broken_turn"];
/** Seconds, for a 429 whose wait is not known. It is the shorter window of Cloudflare's rate limiter. */
const DEFAULT_RETRY_AFTER = "10";

/**
 * The whole proxy, as a Hono app.
 *
 * @example
 * export { Memory } from "harmony-edge";
 * export default new Hono().route("/llm", app);
 */
export const app = new Hono<AppEnv>({ getPath: routePath });

app.get("/healthz", (c) => c.json({ status: "ok" }));
app.get("/readyz", readiness);

// Middleware names its paths, so that it leaves alone the other routes of a Worker that mounts this app.
const OUTSIDE_V1 = PASS_THROUGH_PATHS.filter((path) => !path.startsWith("/v1/"));
for (const path of ["/v1/*", "/origins", ...OUTSIDE_V1]) app.use(path, ...GUARDS);

app.route("/v1", apis);
app.get("/v1/models", listModels);
app.get("/v1/models/:name{.+}", getModel);
for (const path of PASS_THROUGH_PATHS) app.post(path, (c) => passThrough(c, path));
app.get("/origins", listOrigins);
app.route("/traffic", traffic);
app.route("/", inspector());

app.notFound((c) =>
  refuse(new TurnError("not_found", `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}.`), c),
);
app.onError(refuse);

/** The one place where a failure becomes a response. */
async function refuse(thrown: unknown, c: AppContext): Promise<Response> {
  await discardBody(c.req.raw);
  const error = TurnError.from(thrown);
  if (error !== thrown) logBug(c, error);
  const { exchange }: Partial<AppContext["var"]> = c.var;
  if (exchange) exchange.refusal = error;
  else logRequest(c, error.status, error);
  const headers = new Headers();
  if (FINAL.includes(error.code)) headers.set("x-should-retry", "false");
  const retryAfter = error.retryAfter ?? (error.status === 429 ? DEFAULT_RETRY_AFTER : undefined);
  if (retryAfter) headers.set("retry-after", retryAfter);
  return Response.json(errorBodyFor(c, error), { status: error.status, headers });
}
