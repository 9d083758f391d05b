import { isObject, type JsonObject, type Tool } from "../turn/turn.ts";
import { readJsonCalls } from "./json-calls.ts";
import { parseJson } from "./json-text.ts";
import { MarkupScanner, type Segment } from "./markup-scanner.ts";
import { type RawCall, UNREADABLE } from "./read-call.ts";
import { resolveToolName } from "./tool-name.ts";

const PYTHON_WORDS = new Map([
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
]);

/** Reads the markup of a leaked call. Markup that cannot be read still counts as an attempt at a call. */
export function readLeakedCalls(markup: string, isClosed: boolean, tools: readonly Tool[]): RawCall[] {
  if (markup.startsWith("<")) return [readXmlCall(markup, tools)];
  const calls = readJsonCalls(markup, isClosed);
  if (calls.length) return calls;
  const name = /["']name["']\s*:\s*["']([^"']{1,200})["']/.exec(markup)?.[1] ?? "";
  return [{ name, text: UNREADABLE, isEnded: false }];
}

/** The calls with which some reasoning ends. One that anything follows was only a draft. */
export function readTrailingCalls(reasoning: string, tools: readonly Tool[]): RawCall[] {
  const scanner = new MarkupScanner({ startsInThink: false, liftsCalls: tools.length > 0, expectsJson: false });
  const segments = [...scanner.push(reasoning), ...scanner.end()];
  const isOther = (segment: Segment): boolean =>
    segment.type === "call" ? !segment.isClosed : "text" in segment && segment.text.trim() !== "";
  return segments
    .slice(segments.findLastIndex(isOther) + 1)
    .flatMap((segment) => (segment.type === "call" ? readLeakedCalls(segment.text, true, tools) : []));
}

/** `<function=NAME><parameter=KEY>VALUE</parameter>…</function>`, as Qwen3-Coder writes it. */
function readXmlCall(markup: string, tools: readonly Tool[]): RawCall {
  const [head = "", ...parameters] = markup.replace(/<\/function>$/, "").split("<parameter=");
  const [, name = "", rest = ""] = /^<function=([^>]*)>(.*)$/s.exec(head) ?? [];
  const isWhole = markup.endsWith("</function>");
  // Llama writes its arguments as JSON between the same tags.
  if (!parameters.length) return { name, text: isWhole ? rest : UNREADABLE, isEnded: isWhole };

  const declared = resolveToolName(
    name,
    tools.map((tool) => tool.name),
  );
  const properties = tools.find((tool) => tool.name === declared)?.parameters?.properties;
  const fields = parameters.map((parameter) => {
    const [, key, value] = /^([^>]*)>\n?(.*?)\n?<\/parameter>$/s.exec(parameter.trimEnd()) ?? [];
    if (key === undefined || value === undefined) return undefined;
    const schema = isObject(properties) ? properties[key.trim()] : undefined;
    return `${JSON.stringify(key.trim())}:${typedValue(value, isObject(schema) ? schema : {})}`;
  });
  const text = isWhole && !fields.includes(undefined) ? `{${fields.join(",")}}` : UNREADABLE;
  return { name, text, isEnded: false };
}

/** XML has only text, so a value is a string unless its schema says otherwise and it reads as JSON. */
function typedValue(value: string, schema: JsonObject): string {
  const variants = [schema, ...[schema.anyOf, schema.oneOf].flat().filter(isObject)];
  const types = variants.flatMap(({ type, $ref }) => type ?? ($ref ? "object" : []));
  const json = PYTHON_WORDS.get(value.trim()) ?? value.trim();
  const parsed = parseJson(json);
  if (parsed === null && types.includes("null")) return json;
  const isText = types.includes("string") || !types.length || parsed === undefined;
  return isText ? JSON.stringify(value) : json;
}
