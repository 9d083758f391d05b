// A step is stale if each of its calls has been made before, with the same result, since the user last spoke.
import { identityOf } from "../calls/call-identity.ts";
import { type Content, joinContent, type Message, pairResults, type ToolCall, type ToolMessage } from "../turn/turn.ts";
import { isReminder, withoutReminders } from "./reminders.ts";

/** From so many stale steps in a row, the model is told. Jobs that are going well often have two or three. */
const TOLD_FROM = 4;
const FIRM_FROM = 6;
const HASHED_LENGTH = 16_000;

/** Where a conversation goes round. */
export interface Loops {
  /** For the last result of each stale step: how many stale steps in a row that makes. */
  runs: ReadonlyMap<Message, number>;
  /** That count for the step from which the model is to go on. */
  current: number;
  /** The identities of the calls that were made since the user last spoke. */
  calls: ReadonlySet<string>;
}

export const NO_LOOPS: Loops = { runs: new Map(), current: 0, calls: new Set() };

/** How calls and results are told apart. */
interface Keys {
  ofCall(call: ToolCall): string;
  ofResult(text: string): string | number;
}

/** @param limit The operator's, which may be shorter than a run that the model is told of. */
export function findLoops(messages: readonly Message[], limit = TOLD_FROM): Loops {
  const results = pairResults(messages);
  const shortest = Math.min(limit, TOLD_FROM);
  if (results.size <= shortest) return NO_LOOPS;
  // Names and lengths rule most conversations out, with no arguments parsed and no result hashed.
  const { runs } = staleSteps(messages, results, { ofCall: ({ name }) => name, ofResult: ({ length }) => length });
  if (![...runs.values()].includes(shortest)) return NO_LOOPS;
  return staleSteps(messages, results, { ofCall: rememberedIdentities(), ofResult: exactKeys() });
}

/** `identityOf`, worked out once for each call that a loop repeats letter for letter. */
function rememberedIdentities(): Keys["ofCall"] {
  const keyOf = exactKeys();
  const identities = new Map<string, string>();
  return (call) => {
    const key = `${keyOf(call.arguments)}:${call.name}`;
    if (!identities.has(key)) identities.set(key, identityOf(call));
    return identities.get(key) as string;
  };
}

/** Gives short keys that are the same only for the same text. V8 hashes a long string by its length alone. */
function exactKeys(): (text: string) => string {
  const numbers = new Map<string, number>();
  return (text) => {
    let key = "";
    for (let at = 0; at < text.length; at += HASHED_LENGTH) {
      const piece = text.slice(at, at + HASHED_LENGTH);
      if (!numbers.has(piece)) numbers.set(piece, numbers.size);
      key += `${numbers.get(piece)} `;
    }
    return key;
  };
}

function staleSteps(messages: readonly Message[], results: Map<ToolCall, ToolMessage>, keys: Keys): Loops {
  const runs = new Map<Message, number>();
  const seen = new Map<string, Set<string | number>>();
  let current = 0;
  for (const message of messages) {
    if (message.role === "assistant") {
      if (!message.calls.length) continue;
      const outcomes = message.calls.flatMap((call) => {
        const result = results.get(call);
        return result ? [{ call: keys.ofCall(call), key: keys.ofResult(comparable(result.content)), result }] : [];
      });
      const last = outcomes.length === message.calls.length ? outcomes.at(-1) : undefined;
      current = last && outcomes.every(({ call, key }) => seen.get(call)?.has(key)) ? current + 1 : 0;
      if (last && current) runs.set(last.result, current);
      for (const { call, key } of outcomes) seen.set(call, (seen.get(call) ?? new Set()).add(key));
    } else if (message.role !== "tool" && seen.size && !isReminder(message)) {
      seen.clear();
      current = 0;
    }
  }
  return { runs, current, calls: new Set(seen.keys()) };
}

function comparable(content: Content): string {
  if (typeof content === "string") return withoutReminders(content);
  return content.map((part) => (part.type === "text" ? withoutReminders(part.text) : JSON.stringify(part))).join("");
}

/** Whether the prompt ends in a step that has a note. */
export function isToldOfLoop({ current }: Loops): boolean {
  return current >= TOLD_FROM;
}

/** Each note depends only on the steps before it, and so stays in every later prompt. */
export function withLoopNotes(messages: readonly Message[], { runs }: Loops): readonly Message[] {
  if (!runs.size) return messages;
  return messages.map((message) => {
    const run = runs.get(message) ?? 0;
    if (message.role !== "tool" || run < TOLD_FROM) return message;
    return { ...message, content: joinContent([message.content, noteAfter(run)]) };
  });
}

/** The wording was chosen on a real model, which took a note that stayed the same for a part of the pattern. */
function noteAfter(run: number): string {
  return run < FIRM_FROM
    ? "[Repeated call, same result. Unless you are waiting for a change, your next tool call must be a different one.]"
    : `[Loop detected: the last ${run} steps were all repeats. Still waiting for something to finish? Then check again. Otherwise think of a call that you have not tried yet, and make it now.]`;
}
