import { isObject, type JsonObject } from "../turn/turn.ts";
import { isPlainPattern } from "./grammar.ts";
import { mapSchema } from "./map-schema.ts";

const COUNTS = ["minLength", "maxLength", "minItems", "maxItems"];
/** llama.cpp writes a rule for each repeat, and takes 2,000 of them. */
const LARGE_COUNT = 256;

/**
 * A schema without the counts and patterns that a server may fail to make a grammar of: the large and unusual ones, or
 * all. The model is still told of each, in the description. Gives the very same schema if it had none.
 */
export function loosen(schema: JsonObject, dropsAll: boolean): JsonObject {
  const isDropped = ([keyword, value]: [string, unknown]): boolean =>
    keyword === "pattern"
      ? dropsAll || !isPlainPattern(value)
      : COUNTS.includes(keyword) && (dropsAll || !(Number(value) <= LARGE_COUNT));
  let isChanged = false;
  const loose = mapSchema(schema, (node) => {
    const dropped = Object.entries(node).filter(isDropped);
    if (!dropped.length) return node;
    isChanged = true;
    const told = `(${dropped.map(([keyword, value]) => `${keyword}: ${value}`).join(", ")})`;
    const kept = Object.fromEntries(Object.entries(node).filter((entry) => !isDropped(entry)));
    return { ...kept, description: node.description ? `${node.description} ${told}` : told };
  });
  return isChanged && isObject(loose) ? loose : schema;
}
