// A reminder is what an agent's own program tells the model in the middle of a job. It is not the user speaking.
import { hasMedia, joinContent, type Message, textOf } from "../turn/turn.ts";

const OPEN = "<system-reminder>";
const CLOSE = "</system-reminder>";
/** Some releases of Claude Code pass on, inside a reminder, what the user typed while the model was working. */
const QUOTES_USER = /\bthe user (?:has )?sent (?:a new|the following) message/i;

/** Whether a message is a system message, or a user's that has nothing but `<system-reminder>` blocks. */
export function isReminder({ role, content }: Message): boolean {
  if ((role !== "system" && role !== "user") || hasMedia(content)) return false;
  const text = textOf(content);
  return (role === "system" || (text.includes(OPEN) && !withoutReminders(text))) && !QUOTES_USER.test(text);
}

/** A text less its `<system-reminder>` blocks, and the white space around them. */
export function withoutReminders(text: string): string {
  const kept: string[] = [];
  let from = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    const close = text.indexOf(CLOSE, open);
    if (close < 0) break;
    kept.push(text.slice(from, open).trim());
    from = close + CLOSE.length;
  }
  return kept.join("") + text.slice(from).trim();
}

/** Whether the model is to go on from a tool's result, with at most reminders after it. */
export function endsInResult(messages: readonly Message[]): boolean {
  return messages.findLast((message) => !isReminder(message))?.role === "tool";
}

/** Puts each of one role's reminders at the end of the result before it, or of the first that its step is yet to get. */
export function remindersInResults(messages: readonly Message[], role: "system" | "user"): Message[] {
  const kept: { message: Message; reminders: string[] }[] = [];
  let ofResult: string[] | undefined;
  for (const message of afterFirstResult(messages)) {
    const follows = ofResult !== undefined && isReminder(message);
    if (follows && message.role === role) {
      ofResult?.push(tagged(textOf(message.content)));
      continue;
    }
    const reminders: string[] = [];
    kept.push({ message, reminders });
    if (!follows) ofResult = message.role === "tool" ? reminders : undefined;
  }
  return kept.map(({ message, reminders }) =>
    message.role === "tool" && reminders.length
      ? { ...message, content: joinContent([message.content, ...reminders]) }
      : message,
  );
}

/** The tags tell the model where the tool's own text ends. */
function tagged(text: string): string {
  return text.trimStart().startsWith(OPEN) || !text.trim() ? text : `${OPEN}\n${text}\n${CLOSE}`;
}

/** Codex may put a reminder between a call and its result. */
function* afterFirstResult(messages: readonly Message[]): Generator<Message> {
  let waiting: Message[] | undefined;
  for (const message of messages) {
    if (waiting && isReminder(message)) {
      waiting.push(message);
      continue;
    }
    yield* message.role === "tool" ? [message, ...(waiting ?? [])] : [...(waiting ?? []), message];
    waiting = message.role === "assistant" && message.calls.length ? [] : undefined;
  }
  yield* waiting ?? [];
}
