import { grammarFor } from "../../schema/grammar.ts";
import { type AnswerFormat, allowedTools, type JsonObject, mustCall, type Tool, type Turn } from "../../turn/turn.ts";

/**
 * How a call is demanded of the origin:
 * - `named`: as the turn has it.
 * - `as-answer`: the arguments are asked for as a JSON answer. llama.cpp ignores a named tool, but enforces this.
 * - `offered`: with no grammar, where all that can be done is to list fewer tools.
 */
export type Forcing = "named" | "as-answer" | "offered";

/** The fields of a chat request that declare tools. A forced call is a grammar made from their schemas. */
export function toolFields(turn: Turn, forcing: Forcing): JsonObject {
  const { tools, toolChoice, parallelCalls } = turn;
  if (!tools.length) return {};
  const fields = (listed: Tool[], choice: unknown): JsonObject => ({
    tools: listed.map(wireTool),
    tool_choice: choice,
    ...(!parallelCalls && { parallel_tool_calls: false }),
  });
  if (!mustCall(turn)) return fields(tools, toolChoice);
  const allowed = allowedTools(turn);
  if (forcing === "offered") return fields(allowed, "auto");
  if (forcing === "as-answer") {
    const format = { name: "arguments", schema: allowed[0]?.parameters, strict: false };
    return { ...fields(allowed, "none"), response_format: wireFormat(format) };
  }
  const madeSafe = (tool: Tool): Tool => ({ ...tool, parameters: grammarFor(tool.parameters, true) });
  if (toolChoice === "required") return fields(allowed.map(madeSafe), "required");
  const all = tools.map((tool) => (allowed.includes(tool) ? madeSafe(tool) : tool));
  return fields(all, { type: "function", function: toolChoice });
}

/** A tool as the chat route takes it. */
export function wireTool({ name, description, parameters, strict }: Tool): JsonObject {
  return { type: "function", function: { name, description, parameters, ...(strict && { strict }) } };
}

/** `response_format`, with a schema that is safe as a grammar. */
export function wireFormat({ name, description, schema, strict }: AnswerFormat): JsonObject {
  if (!schema) return { type: "json_object" };
  return {
    type: "json_schema",
    json_schema: { name, description, schema: grammarFor(schema, true), ...(strict && { strict }) },
  };
}
