import type { MissingMembers } from "../turn/plan.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { type Alternative, memberSchemas, requiredKeys } from "./alternatives.ts";
import { mapSchema } from "./map-schema.ts";
import type { Container } from "./schema-cursor.ts";

/** Where the whole schema stands among a remainder's definitions, for a reference such as `#` to lead to. */
const WHOLE = "harmony_edge_arguments";
/** A larger union is of no use as a grammar, and each of its branches copies a list of properties. */
const MAX_BRANCHES = 64;

/** The schema of an object with the members that an open one has yet to get. Undefined for an array, or a large union. */
export function remainderOf(container: Readonly<Container>, root: JsonObject): MissingMembers | undefined {
  const { type, alternatives, keys, size } = container;
  if (type !== "object" || alternatives.length > MAX_BRANCHES) return undefined;
  const branches = alternatives.map((alternative) => membersLeft(alternative, keys));
  const [first, second] = branches;
  if (!first) return undefined;
  const schema = standAlone(second ? { anyOf: branches } : first, root);
  return { schema, needsComma: size > 0 };
}

function membersLeft(alternative: Alternative, written: ReadonlySet<string>): JsonObject {
  const declared = alternative.nodes.flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : []));
  const properties = [...new Set(declared)]
    .filter((key) => !written.has(key))
    .flatMap((key) => allOf(memberSchemas(alternative, key)).map((schema) => [key, schema]));
  const others = alternative.nodes.flatMap((node) => (node.patternProperties ? [] : (node.additionalProperties ?? [])));
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: [...new Set(requiredKeys(alternative))].filter((key) => !written.has(key)),
    ...(others.length > 0 && { additionalProperties: allOf(others)[0] ?? false }),
  };
}

/** One schema that demands all of these, or none if one of them allows nothing. */
function allOf(schemas: unknown[]): JsonObject[] {
  if (schemas.includes(false)) return [];
  const parts = schemas.filter(isObject);
  return [parts.length > 1 ? { allOf: parts } : (parts[0] ?? {})];
}

/** Gives a part of a schema the definitions that its references need. */
function standAlone(part: JsonObject, { $defs, definitions, ...whole }: JsonObject): JsonObject {
  let needsWhole = false;
  const rebase = (node: JsonObject): JsonObject => {
    if (typeof node.$ref !== "string" || !/^#(?:$|\/(?!(?:\$defs|definitions)\/))/.test(node.$ref)) return node;
    needsWhole = true;
    return { ...node, $ref: `#/$defs/${WHOLE}${node.$ref.slice(1)}` };
  };
  const shared = { ...(isObject($defs) && { $defs }), ...(isObject(definitions) && { definitions }) };
  const schema = mapSchema({ ...part, ...shared }, rebase) as JsonObject;
  if (!needsWhole) return schema;
  return { ...schema, $defs: { ...(schema.$defs as JsonObject | undefined), [WHOLE]: mapSchema(whole, rebase) } };
}
