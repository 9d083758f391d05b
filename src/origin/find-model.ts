import { type Format, formatFrom, formatOfCheckpoint } from "../families/index.ts";
import type { ListedModel, ModelSetting } from "./origin.ts";

/** A model as the origins know it, with the operator's settings applied. */
export interface Model extends ListedModel {
  /** Every entry of `MODELS` that holds for it, merged. */
  setting: ModelSetting;
  /** What `MODELS` says, or else the best guess from its names. */
  format: Format;
  /** The pattern in `MODELS` by which it serves a name that no origin lists: `*`, or one that is narrower. */
  standsInFor: "any name" | "a pattern" | undefined;
}

type Settings = ReadonlyMap<string, ModelSetting>;

/** The model that a name means, given the origins' lists and `MODELS`. */
export function findModel(name: string, listed: readonly ListedModel[], settings: Settings): Model | undefined {
  const entries = entriesFor(name, settings);
  const general = settings.get("*");
  // A pattern never takes the place of a model that is served under the very name.
  const direct = match(settings.get(name.toLowerCase())?.model ?? name, listed);
  const target = [...entries, general].find((entry) => entry?.model)?.model;
  const model = direct ?? (target ? match(target, listed) : undefined);
  if (!model) return undefined;

  // An entry that is no alias is about the model itself, however it spells the name.
  const spelled = [...settings].filter(([key]) => match(key, listed)?.id === model.id).map(([, entry]) => entry);
  const about = [...spelled, ...entriesFor(model.id, settings)].filter((entry) => !entry.model);
  const own = entries.filter((entry) => (entry.model ? match(entry.model, listed) === model : !about.includes(entry)));
  const setting = [...own, ...about].reduceRight(override, general ?? {});
  const pattern = entries.some((entry) => entry.model) ? "a pattern" : "any name";
  return { ...model, setting, format: formatOf(model, setting), standsInFor: direct ? undefined : pattern };
}

export function isPattern(name: string): boolean {
  return name.includes("*");
}

/** The entries other than `*` that fit a name: its own, and then patterns, those with the most fixed text first. */
export function entriesFor(name: string, settings: Settings): ModelSetting[] {
  const lower = name.toLowerCase();
  const fixed = (key: string): number => (isPattern(key) ? key.replaceAll("*", "").length : lower.length + 1);
  // As with a name, the publisher may be left out.
  const fits = (key: string): boolean =>
    isPattern(key) ? fitsPattern(lower, key) || fitsPattern(lower, `*/${key}`) : key === lower;
  return [...settings]
    .filter(([key]) => key !== "*" && fits(key))
    .sort(([a], [b]) => fixed(b) - fixed(a))
    .map(([, entry]) => entry);
}

/** A regular expression with several `.*` would take more than linear time on a client's long name. */
function fitsPattern(name: string, pattern: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  let from = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && from <= name.length - last.length;
}

function override(below: ModelSetting, entry: ModelSetting): ModelSetting {
  return { ...below, ...entry, ...(entry.sampling && { sampling: { ...below.sampling, ...entry.sampling } }) };
}

function formatOf({ id, root, base = [] }: ListedModel, setting: ModelSetting): Format {
  if (setting.format) return formatFrom(setting.format);
  return formatOfCheckpoint([...base, ...(root ? [root] : []), id]);
}

/** Letter case and a missing publisher are forgiven when only one model fits. Of its contexts, the shortest counts. */
function match(name: string, listed: readonly ListedModel[]): ListedModel | undefined {
  const exact = listed.filter(({ id }) => id === name);
  const ending = `/${name.toLowerCase()}`;
  const fits = exact.length ? exact : listed.filter(({ id }) => `/${id.toLowerCase()}`.endsWith(ending));
  if (new Set(fits.map(({ id }) => id)).size > 1) return undefined;
  const context = ({ contextLength }: ListedModel): number => contextLength ?? Number.MAX_SAFE_INTEGER;
  return fits.sort((a, b) => context(a) - context(b))[0];
}
