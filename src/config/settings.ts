import * as z from "zod";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import { OPTIONAL_REPAIRS, RESCUES } from "../turn/repairs.ts";
import { clientKeys } from "./keys.ts";
import { models, observedShare } from "./models.ts";
import { originEntries } from "./origins.ts";
import { storageUrl } from "./storage-url.ts";
import { between, entriesOf, optionalFlag, refuse, text } from "./values.ts";

function namesAmong<Name extends string>(known: readonly Name[]): z.ZodType<Name[]> {
  return text.transform((list, context) =>
    entriesOf(list).flatMap((entry) => {
      const spelling = entry.toLowerCase().replaceAll("-", "_");
      const matches = known.filter((name) => name === spelling || spelling === "all");
      return matches.length
        ? matches
        : refuse(context, `names ${entry}, which is not one of: all, ${known.join(", ")}.`);
    }),
  );
}

const corsOrigins = text.transform((list, context) =>
  entriesOf(list).map((entry) => {
    if (entry === "*") return entry;
    const url = URL.canParse(entry) ? new URL(entry) : undefined;
    if (url?.host) return `${url.protocol}//${url.host}`;
    return refuse(context, `has ${entry}, which is neither * nor a URL such as https://app.example.com.`);
  }),
);

/** The Worker's settings. docs/settings.md explains each. */
const settings = z.object({
  ORIGINS: originEntries,
  ORIGIN_API_KEY: text,
  API_KEYS: clientKeys("key"),
  OPERATOR_KEYS: clientKeys("operator"),
  ALLOW_ANONYMOUS: optionalFlag,
  MODELS: models,
  OBSERVE: text.transform((value, context) => {
    const { data, error } = observedShare.safeParse(value || false);
    return error ? refuse(context, 'must be true, false, or a share of conversations such as "25%".') : data;
  }),
  OBSERVE_KEYS: text,
  RESCUES_OFF: namesAmong(RESCUES),
  REPAIRS_OFF: namesAmong(OPTIONAL_REPAIRS),
  MAX_FOLLOW_UPS: between(0, LIMITS.followUps),
  MAX_REPEATED_TURNS: between(0, LIMITS.messages),
  FIRST_EVENT_TIMEOUT_SECONDS: between(0.1, 3600),
  STALL_TIMEOUT_SECONDS: between(0.1, 3600),
  RATE_LIMIT_PER_MINUTE: between(0, 1_000_000),
  MEMORY_BUDGET_MIB: between(1, 65_536),
  STREAM_INTERVAL: optionalFlag,
  STORAGE: optionalFlag,
  STORAGE_URL: storageUrl,
  STORAGE_TTL_SECONDS: between(1, 365 * 86_400),
  CAPTURE_SECONDS: between(0, 30 * 86_400),
  CORS_ORIGINS: corsOrigins,
  INSPECTOR: optionalFlag,
});

export type SettingName = keyof typeof settings.shape;
export const SETTING_NAMES: readonly SettingName[] = settings.keyof().options;

/** Settings as the runtime hands them over: text, or the JSON value of a `[vars]` entry. */
export type Settings = Partial<Record<SettingName, unknown>>;

/** Reads one setting, so that a wrong value in another is not in its way. A wrong one throws an error that names it. */
export function readSetting<Name extends SettingName>(given: Settings, name: Name): z.output<typeof settings>[Name] {
  const { data, error } = settings.shape[name].safeParse(given[name]);
  if (error) throw wrongSetting(name, error.issues[0]?.message ?? "is wrong.");
  return data as z.output<typeof settings>[Name];
}

export function wrongSetting(name: SettingName, problem: string): TurnError {
  return new TurnError("misconfigured", `The setting ${name} ${problem}`).because({ setting: name });
}
