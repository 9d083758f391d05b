import { GENERIC } from "./built-in/generic.ts";
import { FORMATS } from "./built-in/index.ts";
import type { Amendment } from "./description.ts";
import type { Format } from "./format.ts";

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

const BY_NAME = new Map(FORMATS.map((format) => [fold(format.name), format]));

/** The format with this name, whatever its letter case and hyphens. */
export function formatNamed(name: string): Format | undefined {
  return BY_NAME.get(name) ?? BY_NAME.get(fold(name));
}

const amended = new WeakMap<Amendment, Format>();

/** The format that `MODELS` or a profile gives, by its name or as what differs from a built-in one. */
export function formatFrom(given: string | Amendment): Format {
  if (typeof given === "string") return formatNamed(given) ?? GENERIC;
  const known = amended.get(given);
  if (known) return known;
  const { extends: name = GENERIC.name, template, ...parts } = given;
  const base = formatFrom(name);
  const format = { ...base, ...parts, template: { ...base.template, ...template } };
  amended.set(given, format);
  return format;
}

/**
 * The format that a checkpoint's names suggest. A name is only a hint, which the template's own print overrules.
 *
 * @param names The most telling first: a LoRA's base checkpoint, then `root`, then the id.
 */
export function formatOfCheckpoint(names: readonly string[]): Format {
  // The end of a path says most: `/srv/qwen/models/gpt-oss-20b` is gpt-oss.
  for (const part of names.flatMap((name) => name.split(/[/\\]/).reverse())) {
    const format = FORMATS.find(({ checkpoints }) => checkpoints?.test(part));
    if (format) return format;
  }
  return GENERIC;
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
