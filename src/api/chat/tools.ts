import * as z from "zod";
import type { Tool, Turn } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { flag, jsonObject, optionalText, word } from "../field-types.ts";
import { freeTextTool } from "../free-text.ts";

const described = { name: z.string().trim(), description: optionalText };
const grammar = z.object({ syntax: optionalText, definition: optionalText });

/** One entry of a request's `tools`. */
export const chatTool = byType(
  [
    z.object({
      type: z.literal("function"),
      function: z.object({ ...described, parameters: jsonObject.nullish(), strict: flag.nullish() }),
    }),
    z.object({
      type: z.literal("custom"),
      custom: z.object({ ...described, format: z.object({ grammar: grammar.nullish() }).nullish() }),
    }),
  ],
  (type, tool) => type ?? (tool.custom ? "custom" : "function"),
);

const name = z.object({ name: z.string().trim() });
const named = z.union([z.object({ function: name }), z.object({ custom: name })]);

/** A request's `tool_choice`. */
export const toolChoice = z.union([
  word(["auto", "none", "required"]),
  named,
  z.object({ allowed_tools: z.object({ mode: word(["auto", "required"]), tools: z.array(named) }) }),
]);

type ChatTool = z.output<typeof chatTool>;

/** The tools and the choice of a turn. */
export function readTools(
  declared: ChatTool[],
  choice: z.output<typeof toolChoice>,
): Pick<Turn, "tools" | "toolChoice"> {
  const tools = declared.map(toTool);
  if (typeof choice === "string") return { tools, toolChoice: choice };
  if (!("allowed_tools" in choice)) return { tools, toolChoice: { name: nameOf(choice) } };
  const allowed = new Set(choice.allowed_tools.tools.map(nameOf));
  return { tools: tools.filter((tool) => allowed.has(tool.name)), toolChoice: choice.allowed_tools.mode };
}

/** The names of the tools that take free text. */
export function customNames(declared: ChatTool[]): Set<string> {
  return new Set(declared.flatMap((tool) => (tool.type === "custom" ? [tool.custom.name] : [])));
}

function toTool(tool: ChatTool): Tool {
  if (tool.type === "custom")
    return freeTextTool(tool.custom.name, tool.custom.description, tool.custom.format?.grammar);
  const { name, description, parameters, strict } = tool.function;
  return { name, description: description ?? undefined, parameters: parameters ?? undefined, strict: strict ?? false };
}

function nameOf(entry: z.output<typeof named>): string {
  return ("function" in entry ? entry.function : entry.custom).name;
}
