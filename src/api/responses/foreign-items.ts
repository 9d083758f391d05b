// Items that only OpenAI's servers make or read. A thread that began there keeps them, so each becomes a note.
import * as z from "zod";

const HOSTED_CALL =
  /^(?:web_search|file_search|computer|code_interpreter|image_generation|local_shell|shell|apply_patch|mcp|clock|video_\w+)_call(?:_output)?$/;
const OTHERS = new Set([
  ...["tool_search_call", "compaction", "context_compaction", "compaction_summary", "current_time_reminder"],
  ...["mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "reasoning_deadline"],
  ...["program", "program_output"],
]);

export function isForeign(type: string): boolean {
  return OTHERS.has(type) || HOSTED_CALL.test(type);
}

/** Such an item is never refused for its fields. */
const said = z.union([z.string(), z.number()]).optional().catch(undefined);

/** An item that `byType` has filed as foreign, read as the developer's message that stands in its place. */
export const foreignItem = z
  .object({
    type: z.literal("foreign"),
    sentType: z.string().trim().toLowerCase(),
    current_time: said,
    text: said,
    content: said,
  })
  .transform(({ sentType, current_time: time, text, content }) => ({
    type: "message" as const,
    role: "developer" as const,
    content:
      sentType === "current_time_reminder"
        ? `The time is now: ${time ?? text ?? content ?? "unknown"}`
        : noteOn(sentType),
  }));

function noteOn(type: string): string {
  if (type.startsWith("tool_search")) return "[A search for tools ran here.]";
  if (!type.includes("compaction")) return `[Left out: an item of the type ${type}, which this server cannot read.]`;
  return "[Left out: a summary of the conversation up to here, which only the server that wrote it can read. Ask the user if you need what it held.]";
}
