import * as z from "zod";
import { parseJson } from "../../json/json-text.ts";
import { parseExactly } from "../../turn/exact-integer.ts";
import { parseBody } from "../parse-body.ts";
import { type DeclaredTool, declaredTool } from "./tools.ts";

const toolList = z.array(declaredTool);
const parsed = z.object({ additional_tools: toolList });

/** The item that brings tools in the middle of a conversation. They are kept as JSON text. */
export const additionalTools = z.object({
  type: z.literal("additional_tools"),
  tools: z.union([toolList.transform((tools) => JSON.stringify(tools)), z.string()]),
});

/** The tools that an item brings. */
export function toolsIn({ tools }: z.output<typeof additionalTools>): DeclaredTool[] {
  return parseBody(parsed, { additional_tools: parseJson(tools, parseExactly) }).additional_tools;
}
