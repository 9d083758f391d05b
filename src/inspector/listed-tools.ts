// Tools as people write them down: names or signatures, in a row or in a list.
import type { JsonObject } from "../turn/turn.ts";
import { readSignature } from "./signature.ts";

/** What begins an item of a list, or a function's definition. */
const ITEM = /^([ \t]*)(?:[-*+•–][ \t]+|[-•](?=\w)|\(?\d{1,3}[.)][ \t]+|(?:export )?(?:async )?(?:def|function) )/;
const NAME = /[^\s,;:"'`*()[\]]+/y;
/** Whatever stands between two names: commas, quotes, and Markdown's marks. */
const GAP = /(?:[ \t\r,;"'`*)[\]]|\([^()\n]*\)?)*/y;
/** What a description or a return type begins with. */
const DESCRIPTION = /[:#–—]|-[ >]|=>|\/\//y;

/** A tool's name without the namespace in which gpt-oss and Kimi address it. */
export function withoutNamespace(name: string): string {
  return name.replace(/^functions\.(?=.)/, "");
}

/** Reads `f, functions.g`, `f(a, b: int = 1)`, or a bulleted or numbered list of those, with or without descriptions. */
export function readListedTools(text: string): JsonObject[] {
  const indents = text.split("\n").flatMap((line) => ITEM.exec(line)?.[1]?.length ?? []);
  const indent = indents.reduce((least, next) => Math.min(least, next), Number.POSITIVE_INFINITY);
  const tools: JsonObject[] = [];
  let at = 0;

  function take(pattern: RegExp): string {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0] ?? "";
    at += found.length;
    return found;
  }

  function readLine(isItem: boolean): void {
    take(GAP);
    for (let name = take(NAME); name; name = take(NAME)) {
      take(/[`*]{1,3}(?=\()/y);
      const signature = text[at] === "(" ? readSignature(text, at) : undefined;
      at = signature?.end ?? at;
      tools.push({ name: withoutNamespace(name), ...(signature && { parameters: signature.parameters }) });
      const gap = take(GAP);
      // In an item, the words after the name describe it.
      if (take(DESCRIPTION) || (isItem && !/^[`*"']*,/.test(gap))) return;
    }
  }

  for (; at < text.length; take(/[^\n]*\n?/y)) {
    const end = text.indexOf("\n", at);
    const item = ITEM.exec(text.slice(at, end < 0 ? undefined : end));
    // Beside a list, other lines are headings, and deeper items describe parameters.
    if (indents.length && (!item || (item[1]?.length ?? 0) > indent + 1)) continue;
    at += item?.[0].length ?? 0;
    readLine(item !== null);
  }
  return tools;
}
