import type { Model } from "../origin/find-model.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";

/** Whether a request comes from one of Anthropic's clients, all of which send this header. */
export function isAnthropicClient(c: AppContext): boolean {
  return c.req.header("anthropic-version") !== undefined;
}

/** `GET /v1/models`. Anthropic's clients get its fields beside OpenAI's, and the whole list on one page. */
export async function listModels(c: AppContext): Promise<Response> {
  const models = await c.get("site").pool.list((work) => c.executionCtx.waitUntil(work));
  if (!isAnthropicClient(c)) return c.json({ object: "list", data: models.map(wireModel) });
  const page = { has_more: false, first_id: models[0]?.id ?? null, last_id: models.at(-1)?.id ?? null };
  return c.json({ object: "list", data: models.map(anthropicModel), ...page });
}

/** `GET /v1/models/:name`. */
export async function getModel(c: AppContext): Promise<Response> {
  const model = await c.get("site").pool.resolve(c.req.param("name") ?? "", (work) => c.executionCtx.waitUntil(work));
  return c.json(isAnthropicClient(c) ? anthropicModel(model) : wireModel(model));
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

function anthropicModel(model: Model): JsonObject {
  return {
    ...wireModel(model),
    type: "model",
    display_name: model.id,
    created_at: "1970-01-01T00:00:00Z",
    lifecycle: "active",
    max_input_tokens: model.contextLength ?? null,
  };
}
