import { isObject, type JsonObject } from "../turn/turn.ts";

/** Keywords that hold a schema or a list of them, and keywords that hold schemas by name. */
const NESTED = new Set(
  "items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames anyOf oneOf allOf not if then else".split(
    " ",
  ),
);
const NAMED = new Set(["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"]);

/** Copies a schema, passing each subschema's copy through `rewrite`, innermost first. */
export function mapSchema(schema: unknown, rewrite: (node: JsonObject) => JsonObject): unknown {
  if (Array.isArray(schema)) return schema.map((item) => mapSchema(item, rewrite));
  if (!isObject(schema)) return schema;
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (NESTED.has(keyword)) return [keyword, mapSchema(value, rewrite)];
    if (!NAMED.has(keyword) || !isObject(value)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapSchema(item, rewrite)]))];
  });
  return rewrite({ ...schema, ...Object.fromEntries(entries) });
}
