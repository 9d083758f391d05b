// Changes to a conversation that some templates need. Each changes as little as it can, does the same every time so
// that the prefix cache holds, and loses nothing that the client wrote.

import type { AdaptationName } from "../families/adaptation-names.ts";
import { filled } from "../families/description.ts";
import type { Format } from "../families/index.ts";
import { writeCalls } from "../markup/write-calls.ts";
import { formatOf, type Serving } from "../profile/profile.ts";
import {
  type AssistantMessage,
  countInstructions,
  joinContent,
  type Message,
  pairResults,
  type ToolCall,
  type Turn,
  textOf,
} from "../turn/turn.ts";
import { printableCall } from "./history.ts";
import { withNewestMedia } from "./media.ts";
import { askedToKeepThoughts } from "./past-thoughts.ts";
import { remindersInResults } from "./reminders.ts";

/** What the assistant or the user is made to say where a template wants a turn that the conversation lacks. */
const ASSISTANT_FILLER = "Noted.";
const USER_FILLER = "Hello.";

type Adapt = (messages: Message[], format: Format) => Message[];

/** In the order in which they are made: what turns into user text may then have to be joined with other user text. */
const ADAPTERS: [AdaptationName, Adapt][] = [
  ["text-only", (messages) => messages.map((message) => ({ ...message, content: textOf(message.content) }))],
  ["no-audio", (messages) => withNewestMedia(messages, "audio", 0)],
  ["no-video", (messages) => withNewestMedia(messages, "video", 0)],
  ["no-files", (messages) => withNewestMedia(messages, "file", 0)],
  ["no-reasoning-field", (messages) => mapAssistant(messages, (message) => ({ ...message, reasoning: "" }))],
  ["short-call-ids", (messages) => withCallIds(messages, (_, index) => `call${String(index).padStart(5, "0")}`)],
  ["system-first", (messages) => systemAsUser(remindersInResults(messages, "system"), { keepsLeading: true })],
  ["no-system", (messages) => systemAsUser(remindersInResults(messages, "system"), { keepsLeading: false })],
  ["reminders-in-results", (messages) => remindersInResults(messages, "user")],
  ["single-calls", singleCalls],
  ["calls-in-text", callsInText],
  ["results-in-text", (messages, format) => callsInText(messages, format).map(resultAsUser)],
  ["no-empty-assistant", (messages) => messages.filter((message) => !isEmptyAssistant(message))],
  ["alternate", alternate],
  ["always-reasoning-field", (messages) => mapAssistant(messages, withReasoningFields)],
];

/** A conversation as this family's template takes it. */
export function adapt(messages: readonly Message[], format: Format, wanted: ReadonlySet<AdaptationName>): Message[] {
  const { callId } = format.template;
  const printable = mapAssistant(messages, (message) => ({ ...message, calls: message.calls.map(printableCall) }));
  const start = callId ? withCallIds(printable, idsLike(callId)) : printable;
  return ADAPTERS.reduce((adapted, [name, change]) => (wanted.has(name) ? change(adapted, format) : adapted), start);
}

function mapAssistant(
  messages: readonly Message[],
  change: (message: AssistantMessage) => AssistantMessage,
): Message[] {
  return messages.map((message) => (message.role === "assistant" ? change(message) : message));
}

function withReasoningFields(message: AssistantMessage & Message): AssistantMessage & Message {
  return { ...message, extra: { ...message.extra, reasoning: "", reasoning_content: "" } };
}

/** @param index Counts calls over the whole conversation. */
type CallId = (call: { id: string; name: string }, index: number) => string;

function idsLike(pattern: string): CallId {
  if (pattern !== "nine-characters") return ({ name }, index) => filled(pattern, { name, index });
  return ({ id }, index) => (/^[a-z\d]{9}$/i.test(id) ? id : `call${index.toString(36).padStart(5, "0")}`);
}

/** Renames each call, and its result with it. */
function withCallIds(messages: Message[], callId: CallId): Message[] {
  const results = pairResults(messages);
  const ids = new Map<Message | undefined, string>();
  let index = 0;
  function renamed(call: ToolCall): ToolCall {
    const id = callId(call, index++);
    ids.set(results.get(call), id);
    return { ...call, id };
  }
  return messages.map((message) => {
    if (message.role === "assistant") return { ...message, calls: message.calls.map(renamed) };
    if (message.role !== "tool") return message;
    return { ...message, callId: ids.get(message) ?? callId({ id: message.callId, name: message.name ?? "" }, index) };
  });
}

/** Makes user text of system messages. One that stands before a call's result waits for that. */
function systemAsUser(messages: Message[], { keepsLeading }: { keepsLeading: boolean }): Message[] {
  const start = keepsLeading ? countInstructions(messages) : 0;
  const adapted: Message[] = [];
  let moved: Message[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "system" && index >= start) moved.push({ ...message, role: "user" });
    else if (message.role === "tool") adapted.push(message);
    else {
      for (const waiting of [...moved, message]) adapted.push(waiting);
      moved = [];
    }
  }
  return adapted.concat(moved);
}

function singleCalls(messages: Message[]): Message[] {
  const adapted: Message[] = [];
  let waiting: ToolCall[] = [];
  const takeNextCall = (): void => {
    const call = waiting.pop();
    if (call) adapted.push({ role: "assistant", content: "", reasoning: "", calls: [call] });
  };
  for (const message of messages) {
    if (message.role !== "tool") while (waiting.length) takeNextCall();
    if (message.role === "assistant") waiting = message.calls.slice(1).reverse();
    adapted.push(message.role === "assistant" ? { ...message, calls: message.calls.slice(0, 1) } : message);
    if (message.role === "tool") takeNextCall();
  }
  while (waiting.length) takeNextCall();
  return adapted;
}

function callsInText(messages: Message[], format: Format): Message[] {
  let firstIndex = 0;
  return mapAssistant(messages, (message) => {
    if (!message.calls.length) return message;
    const calls = message.calls.map((call) => ({ ...call, isOpen: false }));
    const text = writeCalls(format, calls, { firstIndex, isFinished: true }) ?? calls.map(plainCall).join("\n");
    firstIndex += calls.length;
    return { ...message, content: joinText([message.content, text], "\n"), calls: [] };
  });
}

function plainCall({ name, arguments: json }: ToolCall): string {
  return `{"name": ${JSON.stringify(name)}, "arguments": ${json}}`;
}

function resultAsUser(message: Message): Message {
  return message.role === "tool"
    ? { role: "user", content: joinContent(["The tool's result:", message.content]) }
    : message;
}

function isEmptyAssistant(message: Message): boolean {
  return message.role === "assistant" && !message.content.trim() && !message.calls.length;
}

function alternate(messages: Message[]): Message[] {
  const runs: [Message, ...Message[]][] = [];
  for (const message of messages) {
    const run = runs.at(-1);
    const last = run?.[0].role;
    if (run && last === message.role && (last === "user" || last === "assistant")) {
      run.push(message);
      continue;
    }
    if (message.role === "user" && last === "tool") {
      runs.push([{ role: "assistant", content: ASSISTANT_FILLER, reasoning: "", calls: [] }]);
    } else if (message.role === "assistant" && (!last || last === "system")) {
      runs.push([{ role: "user", content: USER_FILLER }]);
    }
    runs.push([message]);
  }
  return runs.map(joinMessages);
}

/** One message for several that the same side sent in a row. */
function joinMessages(run: [Message, ...Message[]]): Message {
  const [first] = run;
  if (run.length === 1) return first;
  if (first.role !== "assistant") return { ...first, content: joinContent(run.map(({ content }) => content)) };
  const turns = run.filter((message) => message.role === "assistant");
  return {
    ...first,
    content: joinText(turns.map(({ content }) => content)),
    reasoning: joinText(turns.map(({ reasoning }) => reasoning)),
    calls: turns.flatMap(({ calls }) => calls),
  };
}

function joinText(texts: string[], joint = "\n\n"): string {
  return texts.filter(Boolean).join(joint);
}

/** What a template needs before any request has been refused: by its family, its server and what samples have shown. */
export function adaptationsFor(turn: Turn, { profile, engine, setting }: Serving): Set<AdaptationName> {
  const { template, think } = formatOf(profile);
  const wanted = new Set(template.adaptations);
  if (profile.misplacesLateSystem) wanted.add("system-first");
  else if (profile.misplacesLateSystem === false) wanted.delete("system-first");
  for (const name of profile.adaptations ?? []) wanted.add(name);
  // Where it is not known, folding is the way that cannot cost the model its thoughts.
  const dropsThoughts = profile.dropsThoughtsForUser ?? (think !== undefined && !template.keepsThoughts);
  if (dropsThoughts || askedToKeepThoughts(turn) === false) wanted.add("reminders-in-results");
  if (engine.continuesLastMessage) wanted.add("no-empty-assistant");
  if (setting.textOnly) wanted.add("text-only");
  return wanted;
}
