import { isObject, type JsonObject, type Tool } from "../turn/turn.ts";
import { mapSchema } from "./map-schema.ts";

const NAMES_NULL = /\b(?:[Nn]ull|NULL|None|nil)\b/;
/** As in "must not be null" and "non-null". */
const FORBIDS_NULL = /\b(?:not|never|cannot|non|no)\b(?:[ -](?:be|pass|send|use|a|set to))*[ -]null/i;

const schemas = new WeakMap<Tool, JsonObject | undefined>();

/**
 * The schema that a tool's arguments are read and checked by. Many a schema leaves null out of a property's type, and
 * still gives it a meaning: with `default: null`, or in words such as "null to unassign". That null is no slip.
 */
export function schemaOf(tool: Tool | undefined): JsonObject | undefined {
  if (!tool || tool.strict) return tool?.parameters;
  if (!schemas.has(tool))
    schemas.set(tool, mapSchema(tool.parameters, (node) => withMeantNulls(node, tool)) as JsonObject);
  return schemas.get(tool);
}

function withMeantNulls(node: JsonObject, { description = "" }: Tool): JsonObject {
  if (!isObject(node.properties)) return node;
  const sentences = description.split(/[.;]\s|\n/).filter(givesNullMeaning);
  const properties = Object.entries(node.properties).map(([name, property]) => {
    if (!isObject(property)) return [name, property];
    const isMeant =
      property.default === null ||
      givesNullMeaning(property.description) ||
      sentences.some((sentence) => sentence.includes(name));
    return [name, isMeant ? { ...property, nullable: true } : property];
  });
  return { ...node, properties: Object.fromEntries(properties) };
}

function givesNullMeaning(words: unknown): boolean {
  return typeof words === "string" && NAMES_NULL.test(words) && !FORBIDS_NULL.test(words);
}
