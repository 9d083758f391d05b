import type { JsonObject, Turn } from "../../turn/turn.ts";
import type { ResponsesBody } from "./request.ts";
import type { DeclaredTool } from "./tools.ts";

/**
 * The request's fields that a response repeats, each in full, as OpenAI's types and Open Responses want them.
 * A sampling value that the request leaves out shows as OpenAI's default, though the origin uses the model's own.
 */
export function echoOf(body: ResponsesBody, { effort, answerFormat: format }: Turn, willStore: boolean): JsonObject {
  const { tool_choice: choice } = body;
  const isAllowList = typeof choice === "object" && choice.type === "allowed_tools";
  return {
    model: body.model,
    instructions: body.instructions ?? null,
    previous_response_id: body.previous_response_id ?? null,
    tools: wireTools(body.tools),
    tool_choice: isAllowList ? { ...choice, mode: choice.mode ?? "auto", tools: choice.tools ?? [] } : choice,
    parallel_tool_calls: body.parallel_tool_calls,
    text: {
      format: format?.schema
        ? { type: "json_schema", ...format, description: format.description ?? null }
        : { type: format ? "json_object" : "text" },
    },
    reasoning: { effort: typeof effort === "string" ? effort : null, summary: null },
    max_output_tokens: body.max_output_tokens ?? null,
    max_tool_calls: null,
    temperature: body.temperature ?? 1,
    top_p: body.top_p ?? 1,
    presence_penalty: body.presence_penalty ?? 0,
    frequency_penalty: body.frequency_penalty ?? 0,
    top_logprobs: body.top_logprobs,
    truncation: "disabled",
    background: false,
    service_tier: "default",
    store: willStore,
    prompt_cache_key: body.prompt_cache_key ?? null,
    safety_identifier: typeof body.safety_identifier === "string" ? body.safety_identifier : null,
    metadata: body.metadata,
  };
}

/** The tools that the model was given, with every field that a client's types require. */
export function wireTools(tools: DeclaredTool[]): JsonObject[] {
  return tools.flatMap((tool): JsonObject[] => {
    if (tool.type === "hosted") return [];
    if (tool.type === "custom") return [tool];
    if (tool.type === "namespace")
      return [{ ...tool, description: tool.description ?? "", tools: wireTools(tool.tools) }];
    const { description = null, parameters = null, strict } = tool;
    return [{ ...tool, description, parameters, strict: strict ?? false }];
  });
}
