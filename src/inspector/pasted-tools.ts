import { repairArguments } from "../json/arguments.ts";
import { parseJson } from "../json/json-text.ts";
import { TurnError } from "../turn/error.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { insideFence } from "./code-fence.ts";
import { readListedTools } from "./listed-tools.ts";

/** What comes along when the list is copied out of a request or a script. */
const KEY = /^["']?tools["']?\s*[:=][ \t]*/i;
/** A script's `[f, g]` holds names, and is no JSON. */
const OPENS_JSON = /^\s*(?:\{|\[(?!\s*[a-z_]))/i;

/**
 * Reads the Tools field as Chat Completions' functions. It takes names and signatures, or JSON or a Python literal in
 * the form of any of the three APIs or of MCP: one tool, a list, a `"tools": […]` member, or a whole request or result.
 */
export function readTools(pasted: string): JsonObject[] {
  const text = (insideFence(pasted) ?? pasted).trim().replace(KEY, "").replace(/[,;]$/, "");
  if (!OPENS_JSON.test(text)) return readListedTools(text);
  const json = repairArguments(`{"tools":${text}}`, false)?.json;
  if (json === undefined) throw new TurnError("invalid_request", "tools: this opens like JSON, but is not.", "tools");
  return toolsIn(parseJson(json));
}

function toolsIn(value: unknown): JsonObject[] {
  if (!isObject(value))
    return [value]
      .flat()
      .flatMap((tool: unknown) => (typeof tool === "string" ? readListedTools(tool) : [asFunction(tool)]));
  const inner = value.tools ?? value.result;
  return inner ? toolsIn(inner) : [asFunction(value)];
}

function asFunction(tool: unknown): JsonObject {
  if (!isObject(tool)) return { name: tool };
  return isObject(tool.function) ? tool.function : { parameters: tool.input_schema ?? tool.inputSchema, ...tool };
}
