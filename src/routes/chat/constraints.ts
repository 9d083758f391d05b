import { wireFormat, wireTool } from "../../prompt/wire.ts";
import { grammarFor } from "../../schema/grammar.ts";
import { allowedTools, isObject, type JsonObject, mustCall, type Tool, type Turn } from "../../turn/turn.ts";

/**
 * How a call is demanded of the origin:
 * - `named`: as the turn has it.
 * - `strict`: the same, with the arguments held to their schema whether or not the client asked for that.
 * - `as-answer`: the arguments are asked for as a JSON answer. llama.cpp ignores a named tool, but enforces this.
 * - `offered`: with no grammar, where all that can be done is to list fewer tools.
 */
export type Forcing = "named" | "strict" | "as-answer" | "offered";

/** The fields of a chat request that declare tools. A forced call is a grammar made from their schemas. */
export function toolFields(turn: Turn, forcing: Forcing): JsonObject {
  const { toolChoice, parallelCalls } = turn;
  // A deferred tool is declared only when it is the one that must be called.
  const tools = turn.tools.filter(
    ({ name, isDeferred }) => !isDeferred || (isObject(toolChoice) && toolChoice.name === name),
  );
  if (!tools.length) return {};
  const fields = (listed: JsonObject[], choice: unknown): JsonObject => ({
    tools: listed,
    tool_choice: choice,
    ...(!parallelCalls && { parallel_tool_calls: false }),
  });
  if (!mustCall(turn)) {
    // A format's grammar forbids every call, unless the tools bring a grammar of their own.
    const joinsFormat = turn.answerFormat && toolChoice === "auto" && forcing !== "offered";
    const joined = (tool: Tool): JsonObject => grammarTool(tool, { strict: true, keepsLengths: tool.strict });
    return fields(tools.map(joinsFormat ? joined : wireTool), toolChoice);
  }
  const allowed = allowedTools({ tools, toolChoice });
  if (forcing === "offered") return fields(allowed.map(wireTool), "auto");
  if (forcing === "as-answer") {
    const format = { name: "arguments", schema: allowed[0]?.parameters, strict: false };
    return { ...fields(allowed.map(wireTool), "none"), response_format: wireFormat(format) };
  }
  const forced = (tool: Tool): JsonObject =>
    grammarTool(tool, { strict: tool.strict || forcing === "strict", keepsLengths: true });
  if (toolChoice === "required") return fields(allowed.map(forced), "required");
  const all = tools.map((tool) => (allowed.includes(tool) ? forced(tool) : wireTool(tool)));
  return fields(all, { type: "function", function: toolChoice });
}

/** The same for a server with no tool parser, which takes tools only under `none`. The model is not told that choice. */
export function toolFieldsAsText(turn: Turn, forcing: Forcing): JsonObject {
  const isOneTool = typeof turn.toolChoice === "object" && forcing !== "named" && forcing !== "offered";
  const fields = toolFields(turn, isOneTool ? "as-answer" : "offered");
  // A format's grammar would forbid the calls.
  return fields.tools
    ? { ...(allowedTools(turn).length > 0 && { response_format: undefined }), ...fields, tool_choice: "none" }
    : {};
}

/** A tool with a schema that is safe as a grammar. A new vLLM holds arguments to it only if it is `strict`. */
function grammarTool(tool: Tool, { strict, keepsLengths }: { strict: boolean; keepsLengths: boolean }): JsonObject {
  const { name, description } = tool;
  const parameters = grammarFor(tool.parameters, keepsLengths);
  return { type: "function", function: { name, description, parameters, ...(strict && { strict }) } };
}
