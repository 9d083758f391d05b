import { overLimit } from "../../turn/error.ts";
import { toolsIn } from "./additional-tools.ts";
import type { Item } from "./input.ts";
import type { DeclaredTool } from "./tools.ts";

/** Characters of JSON in one conversation. A stored chain adds its items up, and parsed JSON is many times its text. */
const MAX_LENGTH = 1024 * 1024;

/**
 * Tells apart the tools that the prompt lists from those that come later. A client may send all its tools as an item
 * before anyone has spoken, and declare none. That item's tools are then the list, and the item is taken out.
 */
export function sortTools(
  declared: DeclaredTool[],
  conversation: Item[],
): { listed: DeclaredTool[]; later: DeclaredTool[]; items: Item[] } {
  const brought = conversation.filter((item) => item.type === "additional_tools");
  const length = brought.reduce((total, { tools }) => total + tools.length, 0);
  if (length > MAX_LENGTH) {
    const message = `The additional_tools items hold ${length} characters; the limit is ${MAX_LENGTH}.`;
    throw overLimit("additional_tools", message, "input");
  }
  const opening = conversation.find((item) => !isInstruction(item));
  const first = !declared.length && opening?.type === "additional_tools" ? opening : undefined;
  return {
    listed: first ? toolsIn(first) : declared,
    later: brought.filter((item) => item !== first).flatMap(toolsIn),
    items: conversation.filter((item) => item !== first),
  };
}

function isInstruction(item: Item): boolean {
  return item.type === "message" && (item.role === "system" || item.role === "developer");
}
