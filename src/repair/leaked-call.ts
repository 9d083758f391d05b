import type { Tool } from "../turn/turn.ts";
import { readJsonCalls } from "./json-calls.ts";
import { MarkupScanner, type Segment } from "./markup-scanner.ts";
import { type RawCall, UNREADABLE } from "./read-call.ts";
import { readGlmCall, readXmlCall } from "./xml-call.ts";

/** Reads the markup of a leaked call. Markup that cannot be read still counts as an attempt at a call. */
export function readLeakedCalls(markup: string, isClosed: boolean, tools: readonly Tool[]): RawCall[] {
  if (markup.startsWith("<")) return [readXmlCall(markup, tools)];
  if (/^\w/.test(markup)) return [readGlmCall(markup, isClosed, tools)];
  const calls = readJsonCalls(markup, isClosed);
  if (calls.length) return calls;
  const name = /["']name["']\s*:\s*["']([^"']{1,200})["']/.exec(markup)?.[1] ?? "";
  return [{ name, text: UNREADABLE, isEnded: false }];
}

/** The calls with which some reasoning ends. One that anything follows was only a draft. */
export function readTrailingCalls(reasoning: string, tools: readonly Tool[]): RawCall[] {
  const scanner = new MarkupScanner({ liftsCalls: tools.length > 0 });
  const segments = [...scanner.push(reasoning), ...scanner.end()];
  const isOther = (segment: Segment): boolean =>
    segment.type === "call" ? !segment.isClosed : "text" in segment && segment.text.trim() !== "";
  return segments
    .slice(segments.findLastIndex(isOther) + 1)
    .flatMap((segment) => (segment.type === "call" ? readLeakedCalls(segment.text, true, tools) : []));
}
