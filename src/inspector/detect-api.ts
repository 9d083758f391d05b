import { TurnError } from "../turn/error.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import type { ApiName } from "./inspection.ts";

/** For each API, what only its requests have. */
const SIGNS: Record<ApiName, { fields: string[]; toolFields: string[]; roles: string[]; parts: string[] }> = {
  chat: {
    fields: ["n", "stop", "response_format", "max_completion_tokens", "reasoning_effort"],
    toolFields: ["function"],
    roles: ["developer", "tool"],
    parts: ["image_url", "input_audio", "file"],
  },
  responses: { fields: ["input", "previous_response_id"], toolFields: [], roles: [], parts: [] },
  messages: {
    fields: ["system", "stop_sequences", "thinking", "output_config"],
    toolFields: ["input_schema"],
    roles: [],
    parts: ["tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document"],
  },
};

/** The API that a request was written for. Plain `messages` mean the same in two of them, and are read as Chat. */
export function detectApi(body: JsonObject): ApiName {
  const found = (Object.keys(SIGNS) as ApiName[]).flatMap((api) => {
    const sign = signOf(api, body);
    return sign ? [{ api, sign }] : [];
  });
  if (found.length <= 1) return found[0]?.api ?? "chat";
  const signs = found.map(({ api, sign }) => `${sign} (${api})`).join(" and ");
  throw new TurnError("invalid_request", `The request mixes APIs: it has ${signs}. Choose the API.`, "api");
}

function signOf(api: ApiName, body: JsonObject): string | undefined {
  const { fields, toolFields, roles, parts } = SIGNS[api];
  const messages = objectsIn(body.messages);
  const contents = messages.flatMap(({ content }) => objectsIn(content));
  return (
    fields.find((field) => (body[field] ?? null) !== null) ??
    toolFields.find((field) => objectsIn(body.tools).some((tool) => tool[field])) ??
    roles.find((role) => messages.some((message) => message.role === role)) ??
    parts.find((type) => contents.some((part) => part.type === type))
  );
}

function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
