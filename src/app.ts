import { Hono, type Next } from "hono";
import { cors } from "hono/cors";
import { inspector } from "./inspector/index.ts";
import { apis, errorBody } from "./server/apis.ts";
import { authenticate } from "./server/auth.ts";
import type { AppContext, AppEnv } from "./server/env.ts";
import { logBug } from "./server/log.ts";
import { getModel, listModels, listOrigins } from "./server/models.ts";
import { passThrough } from "./server/pass-through.ts";
import { routePath } from "./server/path.ts";
import { discardBody } from "./server/read-body.ts";
import { siteFor } from "./server/site.ts";
import { TurnError } from "./turn/error.ts";
import { newId } from "./turn/id.ts";

/**
 * The whole proxy, as a Hono app.
 *
 * @example
 * export { Memory } from "harmony-edge";
 * export default new Hono().route("/llm", app);
 */
export const app = new Hono<AppEnv>({ getPath: routePath });

app.get("/healthz", (c) => c.json({ status: "ok" }));

// Middleware names its paths, so that it leaves alone the other routes of a Worker that mounts this app.
for (const path of ["/v1/*", "/origins"]) app.use(path, openRequest, authenticate);

app.route("/v1", apis);
app.get("/v1/models", listModels);
app.get("/v1/models/:name{.+}", getModel);
app.post("/v1/completions", (c) => passThrough(c, "/v1/completions"));
app.post("/v1/embeddings", (c) => passThrough(c, "/v1/embeddings"));
app.get("/origins", listOrigins);
app.route("/", inspector(openRequest, authenticate));

app.notFound((c) =>
  refuse(new TurnError("not_found", `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}.`), c),
);
app.onError(refuse);

/** Names the request, reads the settings, and answers for CORS if that is set. */
async function openRequest(c: AppContext, next: Next): Promise<Response | undefined> {
  c.set("requestId", newId("req_"));
  c.set("site", await siteFor(c.env));
  const { corsOrigins } = c.get("site").config;
  const origin = corsOrigins.includes("*") ? "*" : corsOrigins;
  const preflight = await (origin.length
    ? cors({ origin, exposeHeaders: ["x-request-id"], maxAge: 86_400 })(c, next)
    : next());
  if (preflight instanceof Response) return preflight;
  c.res.headers.set("x-request-id", c.get("requestId"));
  return undefined;
}

/** The one place where a failure becomes a response. */
async function refuse(thrown: unknown, c: AppContext): Promise<Response> {
  await discardBody(c.req.raw);
  const error = TurnError.from(thrown);
  if (error !== thrown) logBug(c.get("requestId"), error);
  const headers = new Headers();
  if (error.code === "misconfigured") headers.set("x-should-retry", "false");
  if (error.status === 429) headers.set("retry-after", "10");
  return Response.json(errorBody(c.req.path, error), { status: error.status, headers });
}
