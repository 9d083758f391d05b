import { isObject, type JsonObject, listOf, type Tool } from "../turn/turn.ts";
import { mapSchema } from "./map-schema.ts";

const NAMES_NULL = /\b(?:[Nn]ull(?:able)?|NULL)\b|\b(?:or|[Pp]ass|to) (?:None|nil)\b|\b(?:None|nil) to\b/;
/** Mentions that give a null argument no meaning, as in "must not be null", "non-null" and "returns null". */
const OTHER_NULL =
  /\b(?:not|never|cannot|non|no|returns?|gives|yields)\b(?:[ -](?:be|pass|send|use|a|set to))*[ -]null\w*/gi;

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
  const isMeant =
    node.default === null || listOf(node.enum).includes(null) || [node.description, node.title].some(givesNullMeaning);
  // Where an object's words speak of null, they speak of its members.
  if (!isObject(node.properties)) return isMeant ? { ...node, nullable: true } : node;

  const sentences = `${description}\n${node.description ?? ""}`.split(/[.;]\s|\n/).filter(givesNullMeaning);
  const properties = Object.entries(node.properties).map(([name, property]) => {
    if (!isObject(property)) return [name, property];
    const isNamed = sentences.some((sentence) => sentence.includes(name));
    const isNullObject = property.default === null || givesNullMeaning(property.description);
    return [name, isNamed || isNullObject ? { ...property, nullable: true } : property];
  });
  return { ...node, properties: Object.fromEntries(properties) };
}

function givesNullMeaning(words: unknown): boolean {
  return typeof words === "string" && NAMES_NULL.test(words.replace(OTHER_NULL, ""));
}
