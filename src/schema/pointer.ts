import { isObject, type JsonObject } from "../turn/turn.ts";

/** The part of `root` that a `$ref` such as `#/$defs/Address` names. References to other documents lead nowhere. */
export function resolveRef(root: JsonObject, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  let node: unknown = root;
  for (const segment of ref.split("/").slice(1)) {
    const key = decodeSegment(segment);
    if (!(isObject(node) || Array.isArray(node)) || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}

function decodeSegment(segment: string): string {
  const unescaped = segment.replaceAll("~1", "/").replaceAll("~0", "~");
  try {
    return decodeURIComponent(unescaped);
  } catch {
    return unescaped;
  }
}
