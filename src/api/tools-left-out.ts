// Hosted tools, which only a vendor's own servers can run. They are left out, and must never look as if they had run.

import * as z from "zod";
import type { Report, TurnEvent, TurnStream } from "../turn/events.ts";
import type { Message, Tool, ToolChoice, Turn } from "../turn/turn.ts";
import { countInstructions } from "../turn/turn.ts";
import type { Services } from "./services.ts";

/** An entry of `tools` that `byType` has filed as hosted. It comes with no schema: only the vendor's models know it. */
export const hostedTool = z.object({
  type: z.literal("hosted"),
  sentType: z.string().default("hosted"),
  name: z.string().trim().optional(),
});

/** A reply's `harmony_edge`, with the types of the request's hosted tools, if it had any. */
export function withToolsLeftOut(report: Report, types: string[]): Report & { tools_left_out?: string[] } {
  return types.length ? { ...report, tools_left_out: [...new Set(types)] } : report;
}

/** Whether a request's tools may be deferred. If it has the vendor's search among them, all are listed, so none is missed. */
export function allowsDeferring(declared: { type: string; sentType?: string }[]): boolean {
  return !declared.some(({ sentType = "" }) => isToolSearch(sentType));
}

/** A turn's tools and choice. A demand for a call that only a hosted tool could meet is dropped, and the turn is served. */
export function withoutHostedDemand(
  tools: Tool[],
  toolChoice: ToolChoice,
  types: string[],
): Pick<Turn, "tools" | "toolChoice"> {
  return { tools, toolChoice: toolChoice === "required" && types.length && !tools.length ? "auto" : toolChoice };
}

/** A conversation whose instructions end by telling the model what it cannot do. */
export function withLeftOutNote(messages: Message[], types: string[]): Message[] {
  const names = wordsFor(types);
  if (!names || !messages.length) return messages;
  const search = names.includes("search") ? " You cannot search." : "";
  const content =
    `These tools are not available to you here: ${names}.${search} ` +
    "If you are asked to use one, say that you cannot. Never make up its results.";
  return messages.toSpliced(countInstructions(messages), 0, { role: "system", content });
}

/**
 * Runs a turn. If it had hosted tools and no others, its text opens by saying that none ran: Claude Code's WebSearch
 * is such a request, and takes whatever comes back for search results. JSON and a continued answer stay as they are.
 */
export function runWithLeftOutNotice(turn: Turn, types: string[], services: Services): TurnStream {
  const stream = services.run(turn);
  const names = wordsFor(types);
  if (!names || turn.tools.length || turn.toolChoice === "none" || turn.answerFormat || turn.prefill) return stream;
  const nothing = names.includes("search") ? "No search ran" : "No tool ran";
  return withOpening(
    stream,
    `[${nothing}: this server does not have ${names}. What follows is the model's own text.]\n\n`,
  );
}

function withOpening(stream: TurnStream, text: string): TurnStream {
  return (sink) => {
    let isSaid = false;
    return stream((batch) => {
      const at = isSaid ? -1 : batch.findIndex(({ type }) => type === "text" || type === "finish");
      if (at < 0) return sink(batch);
      isSaid = true;
      return sink(batch.toSpliced(at, 0, { type: "text", text } satisfies TurnEvent));
    });
  };
}

/** In words, so that the model does not take them for names to call: `web_search_20250305` is "web search". */
function wordsFor(types: string[]): string {
  const names = types.flatMap((type) =>
    isToolSearch(type)
      ? []
      : (type
          .toLowerCase()
          .match(/[a-z]+/g)
          ?.join(" ") ?? []),
  );
  return [...new Set(names)].join(", ");
}

function isToolSearch(type: string): boolean {
  return /^\s*tool_search/i.test(type);
}
