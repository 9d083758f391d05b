// A function's parameters as Python or TypeScript declares them, read as a JSON schema.
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import { LITERAL } from "./string-literal.ts";

/** The `>` of an arrow closes nothing, and neither does anything in a string or a comment. */
const TOKEN = new RegExp(String.raw`${LITERAL.source}|(?:#|//)[^\n]*|[=-]>|[^]`, "y");
const PARAMETER = /^["']?([\p{L}_$][\p{L}\d_$-]*)["']?(\?)?\s*(?::([^=]*))?(=)?/u;
const RECEIVERS = ["self", "cls"];

const TYPES: [RegExp, string][] = [
  [/^(?:list|tuple|set|sequence|array)(?:\[\]|<>)?$|^(?:string|number|boolean)(?:\[\])+$/i, "array"],
  [/^(?:dict|mapping|record|object)(?:\[\]|<>)?$|^\{\}$/i, "object"],
  [/^str(?:ing)?$/i, "string"],
  [/^int(?:eger)?$/i, "integer"],
  [/^(?:float|number)$/i, "number"],
  [/^bool(?:ean)?$/i, "boolean"],
  [/^(?:none|null|undefined)$/i, "null"],
];

/** Reads from the `(` at `start` to its `)`. A parameter is required unless it has a default, a `?` or may be null. */
export function readSignature(text: string, start: number): { parameters: JsonObject; end: number } {
  const { parts, end } = splitParameters(text, start);
  const declared = parts.flatMap((part) => {
    const [, name, mark, annotation = "", assigns] = PARAMETER.exec(part.trim()) ?? [];
    if (!name || RECEIVERS.includes(name)) return [];
    const alternatives = annotation.replace(/\s/g, "").split("|");
    const types = [...new Set(alternatives.map((written) => TYPES.find(([pattern]) => pattern.test(written))?.[1]))];
    const isRequired = !mark && !assigns && !types.includes("null") && !annotation.includes("Optional");
    // A type that is not known here allows any value, so that the model is not blamed for it.
    const schema = types.includes(undefined) ? {} : { type: types.length > 1 ? types : types[0] };
    return [{ name, schema, isRequired }];
  });
  const properties = Object.fromEntries(declared.map(({ name, schema }) => [name, schema]));
  const required = [...new Set(declared.filter(({ isRequired }) => isRequired).map(({ name }) => name))];
  return { parameters: { type: "object", properties, required }, end };
}

/** The parameters with their inner brackets emptied, so that `dict[str, int]` becomes `dict[]`. */
function splitParameters(text: string, start: number): { parts: string[]; end: number } {
  const parts = [""];
  let depth = 1;
  TOKEN.lastIndex = start + 1;
  for (let token = TOKEN.exec(text)?.[0]; token; token = TOKEN.exec(text)?.[0]) {
    if (")]}>".includes(token)) depth--;
    if (!depth) return { parts, end: TOKEN.lastIndex };
    if (depth === 1 && token === ",") parts.push("");
    else if (depth === 1 && !/^(?:#|\/\/)/.test(token)) parts[parts.length - 1] += token;
    if ("([{<".includes(token)) depth++;
  }
  throw new TurnError("invalid_request", "tools: a list of parameters lacks its closing bracket.", "tools");
}
