import { resolveRef } from "../../schema/normalize.ts";
import { isObject, type JsonObject } from "../../turn/turn.ts";

const MAX_DEPTH = 8;
const MAX_ITEMS = 3;

/** A small value that fits a schema, as a model under a grammar might write. Each string is `text`. */
export function sampleValue(root: unknown, text: string): unknown {
  function sample(schema: unknown, depth: number): unknown {
    if (!isObject(schema) || depth > MAX_DEPTH) return null;
    if ("const" in schema) return schema.const;
    if (Array.isArray(schema.enum)) return schema.enum[0];
    if (typeof schema.$ref === "string") return sample(resolveRef(root as JsonObject, schema.$ref), depth + 1);
    const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (Array.isArray(branches) && !schema.properties) return sample(branches[0], depth + 1);

    switch ([schema.type].flat()[0]) {
      case "string":
        return text;
      case "integer":
      case "number":
        return schema.minimum ?? Math.min(Number(schema.maximum ?? 1), 1);
      case "boolean":
        return true;
      case "null":
        return null;
      case "array": {
        // Deep down an array is left empty, which is how a recursive schema ends.
        const length = Math.min(Number(schema.minItems ?? (depth < 2 ? 1 : 0)), MAX_ITEMS);
        return Array.from({ length }, () => sample(schema.items, depth + 1));
      }
      default:
        return sampleObject(schema, depth);
    }
  }

  function sampleObject({ properties, required }: JsonObject, depth: number): JsonObject {
    const known = isObject(properties) ? properties : {};
    const names: string[] = Array.isArray(required) ? required : Object.keys(depth ? {} : known);
    return Object.fromEntries(names.map((name) => [name, sample(known[name], depth + 1)]));
  }

  return sample(root, 0);
}
