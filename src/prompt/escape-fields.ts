import { isObject, type JsonObject } from "../turn/turn.ts";
import { type Escape, escapeJson } from "./escape.ts";

/** The fields of a chat request whose text a template prints. */
const PRINTED = ["messages", "tools", "response_format", "documents", "chat_template_kwargs"];

/** Escapes all the text that a template may print. Gives the very same request if none needed that. */
export function escapeFields(request: JsonObject, escapeText: Escape): JsonObject {
  function escapeValue(value: unknown, key?: string): unknown {
    if (typeof value === "string") return key === "arguments" ? escapeJson(value, escapeText) : escapeText(value);
    if (Array.isArray(value)) {
      const items = value.map((item) => escapeValue(item));
      return items.some((item, at) => item !== value[at]) ? items : value;
    }
    if (!isObject(value)) return value;
    const members = Object.entries(value).map(
      ([name, member]) => [escapeText(name), escapeValue(member, name)] as const,
    );
    return members.some(([name, member]) => member !== value[name]) ? Object.fromEntries(members) : value;
  }

  const changed = PRINTED.map((field) => [field, escapeValue(request[field])] as const).filter(
    ([field, value]) => value !== request[field],
  );
  return changed.length ? { ...request, ...Object.fromEntries(changed) } : request;
}
