// Markdown's code fences, in which a bug report or a chat message holds a model's output.

const WHOLE = /^(`{3,9}|~{3,9})(?:[\w-]*[ \t]*\n)?(.*?)\n?\1$|^`([^`]+)`$/s;
const FENCE_LINE = /^ {0,3}(`{3,9}|~{3,9}) ?([\w-]*)[ \t]*$/;
const CODE_SPAN = /`[^`\n]{1,200}`/g;

/** What stands inside a Markdown code fence or code span, if the text is one. */
export function insideFence(text: string): string | undefined {
  const [, , block, span] = WHOLE.exec(text) ?? [];
  return block ?? span;
}

/** Splits a text into its fenced blocks, and the prose around them without its code spans. */
export function splitAtFences(text: string): { blocks: string[]; prose: string } {
  const blocks: string[] = [];
  const prose: string[] = [];
  let open: { fence: string; lines: string[]; isNested: boolean } | undefined;
  for (const line of text.split("\n")) {
    const [, fence, language] = FENCE_LINE.exec(line) ?? [];
    if (!open) {
      if (fence) open = { fence, lines: [], isNested: false };
      else prose.push(line);
      continue;
    }
    // The output may have blocks of its own, and few who paste it think of a longer fence.
    const opensOwn = Boolean(language) || open.lines.at(-1)?.endsWith(":");
    if (fence === open.fence && !open.isNested && !opensOwn) {
      blocks.push(open.lines.join("\n"));
      open = undefined;
      continue;
    }
    if (fence === open.fence) open.isNested = !open.isNested;
    open.lines.push(line);
  }
  return { blocks, prose: [...prose, ...(open?.lines ?? [])].join("\n").replace(CODE_SPAN, "") };
}
