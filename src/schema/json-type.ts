export const JSON_TYPES = ["string", "number", "integer", "boolean", "null", "object", "array"] as const;

export type JsonType = (typeof JSON_TYPES)[number];

/** The narrowest type of a parsed value: a whole number is an `integer`. */
export function typeOf(value: unknown): JsonType {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (typeof value === "number") return value % 1 ? "number" : "integer";
  return typeof value as JsonType;
}

/** The types that a `type` keyword allows, with `integer` wherever `number` is. Undefined if it names an unknown one. */
export function typesNamed(keyword: unknown): ReadonlySet<JsonType> | undefined {
  const names = new Set([keyword].flat());
  const types = new Set(JSON_TYPES.filter((type) => names.has(type)));
  if (!names.size || types.size < names.size) return undefined;
  return types.has("number") ? types.add("integer") : types;
}
