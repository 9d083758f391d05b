import { GENERIC } from "./families/generic.ts";
import { FORMATS } from "./families/index.ts";
import type { Format } from "./format.ts";

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

/** The format with this name, whatever its letter case and hyphens. */
export function formatNamed(name: string): Format | undefined {
  return FORMATS.find((format) => fold(format.name) === fold(name));
}

/**
 * The format that a checkpoint's names suggest. A name is only a hint: it is ambiguous if it fits families whose
 * templates differ, or says that one model was distilled from another.
 *
 * @param names The most telling first: a LoRA's base checkpoint, then `root`, then the id.
 */
export function formatOfCheckpoint(names: readonly string[]): { format: Format; isAmbiguous: boolean } {
  // The end of a path says most: `/srv/qwen/models/gpt-oss-20b` is gpt-oss.
  for (const part of names.flatMap((name) => name.split(/[/\\]/).reverse())) {
    const [format, ...others] = FORMATS.filter(({ checkpoints }) => checkpoints?.test(part));
    if (!format) continue;
    // `Qwen3.5` fits Qwen's older family too, but only by the same word.
    const isAlsoNamed = (other: Format): boolean => {
      const [own = ""] = format.checkpoints?.exec(part) ?? [];
      return other.family !== format.family && other.checkpoints?.test(part.replace(own, " ")) === true;
    };
    return { format, isAmbiguous: /distil/i.test(part) || others.some(isAlsoNamed) };
  }
  return { format: GENERIC, isAmbiguous: false };
}

/**
 * The family that a template's output shows, as its plainest member. Only a name can tell relatives apart.
 *
 * @param rendered A sample conversation with a tool, a past call and its result, or only the ending of a prompt.
 */
export function formatOfTemplate(rendered: string): Format | undefined {
  const shown = FORMATS.find(({ signature }) => signature?.test(rendered));
  return shown && formatNamed(shown.family);
}
