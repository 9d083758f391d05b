import type { Model } from "../origin/find-model.ts";
import type { PoolMember } from "../origin/member.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { profilesFor } from "./services.ts";

/** Whether a request comes from one of Anthropic's clients, all of which send this header. */
export function isAnthropicClient(c: AppContext): boolean {
  return c.req.header("anthropic-version") !== undefined;
}

/** `GET /v1/models`. Anthropic's clients get its fields beside OpenAI's, and the whole list on one page. */
export async function listModels(c: AppContext): Promise<Response> {
  const models = await c.get("deployment").pool.list((work) => c.executionCtx.waitUntil(work));
  if (!isAnthropicClient(c)) return c.json({ object: "list", data: models.map(wireModel) });
  const page = { has_more: false, first_id: models[0]?.id ?? null, last_id: models.at(-1)?.id ?? null };
  return c.json({ object: "list", data: models.map(anthropicModel), ...page });
}

/** `GET /v1/models/:name`. */
export async function getModel(c: AppContext): Promise<Response> {
  const model = await c
    .get("deployment")
    .pool.resolve(c.req.param("name") ?? "", (work) => c.executionCtx.waitUntil(work));
  return c.json(isAnthropicClient(c) ? anthropicModel(model) : wireModel(model));
}

/** `GET /origins`: each origin's health as this isolate has seen it, and its profiles. Addresses and keys stay hidden. */
export async function listOrigins(c: AppContext): Promise<Response> {
  const { pool } = c.get("deployment");
  const source = profilesFor(c);
  const profilesOf = async (member: PoolMember): Promise<JsonObject> => {
    await member.refresh();
    const models = pool.modelsOf(member);
    return Object.fromEntries(
      await Promise.all(models.map(async (model) => [model.id, (await source.peek(member, model)) ?? null])),
    );
  };
  const profiles = await Promise.all(pool.members.map(profilesOf));
  const origins = pool.members.map(({ client, isSkipped, models, listError, failure, counts }, index) => ({
    name: client.name,
    state: isSkipped ? "skipped" : "up",
    models: models?.map(({ id }) => id) ?? [],
    profiles: profiles[index],
    problem: listError?.message ?? null,
    last_failure: failure ? { at: new Date(failure.at).toISOString(), code: failure.code } : null,
    ...counts,
  }));
  return c.json({ origins });
}

function wireModel({ id, contextLength, format }: Model): JsonObject {
  return {
    id,
    object: "model",
    created: 0,
    owned_by: "harmony-edge",
    max_model_len: contextLength,
    format: format.name,
  };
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
