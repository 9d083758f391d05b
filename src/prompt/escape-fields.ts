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
    // Nearly every object needs nothing, so the members are copied only once one does.
    const names = Object.keys(value);
    let members: [string, unknown][] | undefined;
    for (const [at, name] of names.entries()) {
      const [escapedName, member] = [escapeText(name), escapeValue(value[name], name)];
      if (escapedName !== name || member !== value[name]) members ??= Object.entries(value).slice(0, at);
      members?.push([escapedName, member]);
    }
    return members ? Object.fromEntries(members) : value;
  }

  const changed = PRINTED.map((field) => [field, escapeValue(request[field])] as const).filter(
    ([field, value]) => value !== request[field],
  );
  return changed.length ? { ...request, ...Object.fromEntries(changed) } : request;
}
