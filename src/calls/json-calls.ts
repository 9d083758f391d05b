import { repairArguments } from "../json/arguments.ts";
import { children, members, parseJson } from "../json/json-text.ts";
import { isObject } from "../turn/turn.ts";
import type { RawCall } from "./read-call.ts";

/** Members that hold no argument. Cohere writes the last two. */
const LABELS = ["name", "type", "id", "tool_name", "tool_call_id"];

/** Reads `{"name", "arguments"}`, with `parameters` for `arguments` or inside a `function` member, as models write it. */
function callIn(text: string, isEnded: boolean): RawCall | undefined {
  const json = repairArguments(text, isEnded)?.json;
  if (!json) return undefined;
  const outer = members(json);
  const nested = outer.get("function");
  const fields = nested && isObject(parseJson(nested)) ? members(nested) : outer;
  const name = parseJson(fields.get("name") ?? fields.get("tool_name") ?? "");
  if (typeof name !== "string") return undefined;
  const given = fields.get("arguments") ?? fields.get("parameters");
  // Values that stand beside the name are not taken for arguments, and not dropped either: the call is asked for again.
  const hasStrayValues = [...fields.keys()].some((key) => !LABELS.includes(key));
  return { name, text: given ?? (hasStrayValues ? undefined : "{}"), isEnded: false };
}

/** The calls in a JSON object, or the whole ones in a JSON array. */
export function readJsonCalls(written: string, isEnded: boolean): RawCall[] {
  const text = withoutFence(written);
  const objects = text.startsWith("[") ? children(text) : [text];
  return objects.flatMap((object) => callIn(object, isEnded) ?? []);
}

/** Text without the white space and the code fence around it. */
export function withoutFence(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith("```")
    ? trimmed
        .replace(/^```\w*/, "")
        .replace(/```$/, "")
        .trim()
    : trimmed;
}
