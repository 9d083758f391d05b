import * as z from "zod";
import { parseBody } from "../api/parse-body.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { readBody } from "./read-body.ts";

/** The only routes of an origin's that a client can reach. */
export const PASS_THROUGH_PATHS = [
  "/v1/completions",
  "/v1/embeddings",
  "/v1/rerank",
  "/v1/score",
  "/tokenize",
  "/detokenize",
] as const;

const request = z.looseObject({ model: z.string().trim().min(1) });

/** Sends a request to an origin that has its model, and the reply back untouched, so that one base URL serves everything. */
export async function passThrough(c: AppContext, path: string): Promise<Response> {
  const { pool, config } = c.get("site");
  const { signal } = c.req.raw;
  const sent = await readBody(c);
  const body = parseBody(request, sent);
  const model = await pool.resolve(body.model, (work) => c.executionCtx.waitUntil(work));
  const route = pool.routeFor(model, {
    key: typeof body.prompt === "string" ? body.prompt.slice(0, 1024) : c.get("requestId"),
  });
  for (;;) {
    const member = route.best();
    try {
      // The body goes on with its nulls, which an origin may not read as it does an absent field.
      const response = await member.client.post(path, { ...(sent as JsonObject), model: model.id }, signal);
      const type = response.headers.get("content-type") ?? "application/json";
      return new Response(response.body, { status: response.status, headers: { "content-type": type } });
    } catch (error) {
      if (!(error instanceof OriginFailure) || signal.aborted) throw error;
      member.markFailed(error);
      if (config.rescues.off.has("failover") || !route.strike(member)) throw error;
    }
  }
}
