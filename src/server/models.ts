import type { Model } from "../origin/find-model.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";

/** `GET /v1/models`. */
export async function listModels(c: AppContext): Promise<Response> {
  const models = await c.get("site").pool.list((work) => c.executionCtx.waitUntil(work));
  return c.json({ object: "list", data: models.map(wireModel) });
}

/** `GET /v1/models/:name`. */
export async function getModel(c: AppContext): Promise<Response> {
  const model = await c.get("site").pool.resolve(c.req.param("name") ?? "", (work) => c.executionCtx.waitUntil(work));
  return c.json(wireModel(model));
}

/** `GET /origins`: what this isolate has seen of each origin. Addresses and keys stay the operator's. */
export async function listOrigins(c: AppContext): Promise<Response> {
  const { members } = c.get("site").pool;
  await Promise.all(members.map((member) => member.refresh()));
  const origins = members.map(({ client, isSkipped, models, listError, failure, counts }) => ({
    name: client.name,
    state: isSkipped ? "skipped" : "up",
    models: models?.map(({ id }) => id) ?? [],
    problem: listError?.message ?? null,
    last_failure: failure ? { at: new Date(failure.at).toISOString(), code: failure.code } : null,
    ...counts,
  }));
  return c.json({ origins });
}

function wireModel({ id, contextLength, dialect }: Model): JsonObject {
  return { id, object: "model", created: 0, owned_by: "harmony-edge", max_model_len: contextLength, dialect };
}
