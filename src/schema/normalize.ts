// Clients write schemas in several dialects. What checks a value, types one or makes a grammar reads only this one.
import { tryDecodeURIComponent } from "hono/utils/url";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { JSON_TYPES, type JsonType, typesNamed } from "./json-type.ts";
import { mapSchema } from "./map-schema.ts";

/** Schemas that were written by hand often name Python's types. */
const PYTHON_TYPES = new Map(
  Object.entries({ str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object" }),
);
/** In a node that has a `$ref`: gives what that leads to. */
const TARGET = Symbol("target");

const normal = new WeakMap<JsonObject, JsonObject>();

/** A schema in JSON Schema 2020-12, with its references linked. The work is done once for each. */
export function normalize(root: JsonObject): JsonObject {
  const known = normal.get(root);
  if (known) return known;
  const converted = new Map<unknown, unknown>();
  function convert(schema: unknown): unknown {
    if (!converted.has(schema)) converted.set(schema, mapSchema(schema, rewrite));
    return converted.get(schema);
  }
  function rewrite(node: JsonObject): JsonObject {
    const target = typeof node.$ref === "string" ? resolveRef(root, node.$ref) : undefined;
    const link = target !== undefined && { [TARGET]: () => convert(target) };
    return withNullable({ ...withBounds(withTuples(withPlainTypes(node))), ...link });
  }
  const schema = convert(root) as JsonObject;
  normal.set(root, schema).set(schema, schema);
  return schema;
}

/** What the `$ref` of a normalized node leads to, if anything. */
export function targetOf(node: JsonObject & { [TARGET]?: () => unknown }): unknown {
  return node[TARGET]?.();
}

/** The part of `root` that a `$ref` such as `#/$defs/Address` names. References to other documents lead nowhere. */
export function resolveRef(root: JsonObject, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  let node: unknown = root;
  for (const segment of ref.split("/").slice(1)) {
    const key = tryDecodeURIComponent(segment.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (!(isObject(node) || Array.isArray(node)) || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}

/** Says in `type` what a node says in capitals, in Python's words, or by `{"not": {"type": …}}`. */
function withPlainTypes(node: JsonObject): JsonObject {
  const { type: denied, ...others } = isObject(node.not) ? node.not : ({} as JsonObject);
  const forbidden = Object.keys(others).length ? undefined : typesNamed(denied);
  if (!forbidden) return node.type ? { ...node, type: typeNames(node.type) } : node;
  const named = [node.type ? typeNames(node.type) : JSON_TYPES].flat();
  return { ...node, type: named.filter((name) => !forbidden.has(name as JsonType)) };
}

function typeNames(written: unknown): unknown {
  if (typeof written !== "string") return Array.isArray(written) ? written.map(typeNames) : written;
  return PYTHON_TYPES.get(written.toLowerCase()) ?? written.toLowerCase();
}

/** Draft 7 lists a tuple's elements in `items`. */
function withTuples(node: JsonObject): JsonObject {
  const { items, additionalItems, ...rest } = node;
  if (!Array.isArray(items)) return node;
  return { prefixItems: items, ...rest, ...(additionalItems !== undefined && { items: additionalItems }) };
}

/** Draft 4 and OpenAPI 3.0 write `{"minimum": 0, "exclusiveMinimum": true}`. */
function withBounds(node: JsonObject): JsonObject {
  const lower = node.exclusiveMinimum === true && { exclusiveMinimum: node.minimum ?? true };
  return { ...node, ...lower, ...(node.exclusiveMaximum === true && { exclusiveMaximum: node.maximum ?? true }) };
}

/** OpenAPI's `nullable`. */
function withNullable({ nullable, $defs, definitions, ...node }: JsonObject): JsonObject {
  const shared = { ...($defs !== undefined && { $defs }), ...(definitions !== undefined && { definitions }) };
  return nullable === true ? { anyOf: [node, { type: "null" }], ...shared } : { ...node, ...shared };
}
