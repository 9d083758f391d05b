/// <reference lib="es2026.typedarrays" />
// An answer has no id that comes back, so its thought is kept under a hash of all that the model had seen and said.
// With less than that, one end user of an app could be given a thought about another's data.
import { isAnswer, listedTools, type Message, type Turn } from "../turn/turn.ts";

/** What a template may print beside the conversation, and what names an end user. */
const OTHER_FIELDS = ["documents", "chat_template", "chat_template_kwargs", "user", "safety_identifier", "cache_salt"];

const utf8 = new TextEncoder();

/** The id of each answer among these messages. It does not depend on what follows that answer. */
export async function answerIds(
  { model, tools, answerFormat, extra }: Turn,
  messages: readonly Message[],
): Promise<Map<Message, string>> {
  const ids = new Map<Message, string>();
  let since: unknown[] = [model, listedTools(tools), answerFormat, ...OTHER_FIELDS.map((field) => extra[field])];
  for (const message of messages) {
    since.push(whatCounts(message));
    if (!isAnswer(message)) continue;
    const digest = await crypto.subtle.digest("SHA-256", utf8.encode(JSON.stringify(since)));
    const id = `answer_${new Uint8Array(digest).toHex()}`;
    ids.set(message, id);
    since = [id];
  }
  return ids;
}

/** Clients drop reasoning, trim text, and send one text now as a string and now as a part. */
function whatCounts(message: Message): unknown[] {
  const { role, content } = message;
  const parts = typeof content === "string" ? [content] : content.map((part) => ("text" in part ? part.text : part));
  const calls = role === "assistant" ? message.calls : [];
  return [role, message.extra?.name, parts.map((part) => (typeof part === "string" ? part.trim() : part)), calls];
}
