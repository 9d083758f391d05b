import type { GenerationEvent } from "../turn/events.ts";
import type { PromptAddition, PromptChange } from "./inspection.ts";

/** How many characters are shown on either side of what is new. */
const CONTEXT = 80;
/** A request to the chat route is indented JSON, which reads best in whole lines. */
const LINES = /^/m;
/** A raw prompt is compared in whole words and tokens, so that no highlight begins inside `<|channel|>`. */
const WORDS = /(?=[<\s])|(?<=>)/;

/** How a prompt differs from an earlier one, or undefined if it does not. */
export function changeOf(earlier: string, prompt: string, units = LINES): PromptChange | undefined {
  if (prompt === earlier) return undefined;
  const { length } = earlier;
  if (prompt.startsWith(earlier)) return { from: length, to: length, text: prompt.slice(length) };
  const before = earlier.split(units);
  const after = prompt.split(units);
  const head = sharedStart(before, after);
  const tail = sharedStart(before.slice(head.length).reverse(), after.slice(head.length).reverse());
  const from = head.join("").length;
  const kept = tail.join("").length;
  return { from, to: length - kept, text: prompt.slice(from, prompt.length - kept) };
}

/**
 * What a follow-up's prompt adds to the last one. After the chat route, that is what the proxy appended to the origin's
 * rendering of the same conversation.
 */
export function additionOf(last: GenerationEvent, next: GenerationEvent): PromptAddition | undefined {
  const { prompt = "", route, appendedAt = 0 } = next;
  const change =
    route === last.route
      ? changeOf(last.prompt ?? "", prompt, route === "chat" ? LINES : WORDS)
      : { from: appendedAt, text: prompt.slice(appendedAt) };
  if (!change) return undefined;
  const { from, text } = change;
  const end = from + text.length;
  return {
    before: (from > CONTEXT ? "…" : "") + prompt.slice(Math.max(0, from - CONTEXT), from),
    text,
    after: prompt.slice(end, end + CONTEXT) + (end + CONTEXT < prompt.length ? "…" : ""),
  };
}

function sharedStart(these: string[], those: string[]): string[] {
  const differsAt = these.findIndex((unit, at) => unit !== those[at]);
  return differsAt < 0 ? these : these.slice(0, differsAt);
}
