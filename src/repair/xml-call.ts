import { isObject, type JsonObject, type Tool } from "../turn/turn.ts";
import { FUNCTION_END } from "./call-markup.ts";
import { parseJson } from "./json-text.ts";
import { type RawCall, UNREADABLE } from "./read-call.ts";
import { resolveToolName } from "./tool-name.ts";

const PYTHON_WORDS = new Map([
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
]);

/** A key and its value, or undefined for a field that cannot be read. */
type Field = [key: string, value: string] | undefined;

/** `<function=NAME><parameter=KEY>VALUE</parameter>…</function>`, as Qwen3-Coder writes it. */
export function readXmlCall(markup: string, tools: readonly Tool[]): RawCall {
  const isWhole = markup.endsWith(FUNCTION_END);
  const [head = "", ...parameters] = markup.slice(0, isWhole ? -FUNCTION_END.length : undefined).split("<parameter=");
  const [, name = "", rest = ""] = /^<function=([^>]*)>(.*)$/s.exec(head) ?? [];
  if (!isWhole) return { name, text: UNREADABLE, isEnded: false };
  // Llama writes its arguments as JSON between the same tags.
  if (!parameters.length) return { name, text: rest, isEnded: true };
  // The next tag, on a line of its own, ends a value whose `</parameter>` was left out.
  const fields = parameters.map((text) =>
    fieldIn(
      /^([^>]*)>\n?(.*?)\n?<\/parameter>$/s.exec(text.trimEnd()) ??
        /^([^>]*)>\n((?:(?!<\/parameter>).)*)\n$/s.exec(text),
    ),
  );
  return callWith(name, fields, tools);
}

/** `NAME<arg_key>KEY</arg_key><arg_value>VALUE</arg_value>…`, as GLM writes it. */
export function readGlmCall(markup: string, isClosed: boolean, tools: readonly Tool[]): RawCall {
  const [name = "", ...pairs] = markup.split("<arg_key>");
  const fields = pairs.map((text) =>
    fieldIn(/^([^<]*)<\/arg_key>\s*<arg_value>(.*)<\/arg_value>$/s.exec(text.trimEnd())),
  );
  return callWith(name.trim(), isClosed ? fields : [undefined], tools);
}

function fieldIn(match: RegExpExecArray | null): Field {
  return match ? [(match[1] ?? "").trim(), match[2] ?? ""] : undefined;
}

function callWith(name: string, fields: Field[], tools: readonly Tool[]): RawCall {
  const values = new Map(fields.filter((field) => field !== undefined));
  // A key that comes twice may be markup inside a value.
  if (values.size < fields.length) return { name, text: UNREADABLE, isEnded: false };
  const names = tools.map((tool) => tool.name);
  const properties = tools[names.indexOf(resolveToolName(name, names) ?? "")]?.parameters?.properties;
  const members = [...values].map(([key, value]) => {
    const schema = isObject(properties) ? properties[key] : undefined;
    return `${JSON.stringify(key)}:${typedValue(value, isObject(schema) ? schema : {})}`;
  });
  return { name, text: `{${members.join(",")}}`, isEnded: false };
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
