import { type DialectName, dialectOf, type ListedModel, type ModelSetting } from "./origin.ts";

/** A model as the origins know it, with the operator's settings applied. */
export interface Model extends ListedModel {
  dialect: DialectName;
  reasoningBudget?: number;
  /** It serves the name only because `*` in `MODELS` says so. */
  isStandIn: boolean;
}

/** The model that a name means, given the origins' lists and `MODELS`. */
export function findModel(
  name: string,
  listed: readonly ListedModel[],
  settings: ReadonlyMap<string, ModelSetting>,
): Model | undefined {
  const own = settings.get(name.toLowerCase());
  const general = settings.get("*");
  const direct = match(own?.model ?? name, listed);
  const model = direct ?? (general?.model && !own?.model ? match(general.model, listed) : undefined);
  if (!model) return undefined;
  // An entry that is no alias is about the model itself, however it spells the name.
  const about = [...settings].find(([key, entry]) => !entry.model && match(key, listed)?.id === model.id)?.[1];
  const { dialect = dialectOf(model), reasoningBudget } = { ...general, ...about, ...own };
  return { ...model, dialect, reasoningBudget, isStandIn: !direct };
}

/** Letter case and a missing publisher are forgiven when only one model fits. Of its contexts, the shortest counts. */
function match(name: string, listed: readonly ListedModel[]): ListedModel | undefined {
  const exact = listed.filter(({ id }) => id === name);
  const ending = `/${name.toLowerCase()}`;
  const fits = exact.length ? exact : listed.filter(({ id }) => `/${id.toLowerCase()}`.endsWith(ending));
  if (new Set(fits.map(({ id }) => id)).size > 1) return undefined;
  return fits.sort((a, b) => (a.contextLength ?? 0) - (b.contextLength ?? 0))[0];
}
