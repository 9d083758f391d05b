import type { ModelSetting, Origin, Timeouts } from "../origin/origin.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { ClientKey } from "./keys.ts";
import type { SettingName, Settings } from "./settings.ts";
import { readSetting, wrongSetting } from "./settings.ts";
import type { SharedStorage } from "./storage-url.ts";
import { entriesOf } from "./values.ts";

export interface Config {
  origins: Origin[];
  keys: ClientKey[];
  /** These open all that a client's key does, and what shows other clients' usage. */
  operatorKeys: ClientKey[];
  allowAnonymous: boolean;
  /** By name or pattern, in lower case. */
  models: Map<string, ModelSetting>;
  rescues: RescuePolicy;
  timeouts: Timeouts;
  /** Absent when nothing may be stored. */
  storage: { ttlSeconds: number; shared: SharedStorage | undefined } | undefined;
  /** How long the trace of a failed or rescued turn is kept. 0 keeps none. */
  captureSeconds: number;
  /** Absent when every turn is mended. `share` holds for a model that has none of its own. */
  observe: { share: number; keys: ReadonlySet<string> } | undefined;
  corsOrigins: string[];
  /** For each key. 0 is no limit. */
  requestsPerMinute: number;
  /** Bytes that an isolate's requests may be taken to hold at once. */
  memoryBudget: number;
}

const DAY_SECONDS = 86_400;
/** Of an isolate's 128 MB on Cloudflare, the rest is for the code and for garbage. */
const ISOLATE_BUDGET_MIB = 80;

/** Reads every setting. A wrong one throws a `TurnError` that names it. */
export function readConfig(settings: Settings): Config {
  const read = <Name extends SettingName>(name: Name): ReturnType<typeof readSetting<Name>> =>
    readSetting(settings, name);
  const [firstEvent, stall] = [read("FIRST_EVENT_TIMEOUT_SECONDS"), read("STALL_TIMEOUT_SECONDS")];
  const ttlSeconds = read("STORAGE_TTL_SECONDS") ?? DAY_SECONDS;
  const [keys, operatorKeys, models] = [read("API_KEYS"), read("OPERATOR_KEYS"), read("MODELS")];
  const observe = { share: read("OBSERVE"), keys: labelsAmong([...keys, ...operatorKeys], read("OBSERVE_KEYS")) };
  const mayObserve = observe.share || observe.keys.size || [...models.values()].some((model) => model.observe);
  const shared = read("STORAGE_URL");
  return {
    origins: readOrigins(settings),
    keys,
    operatorKeys,
    allowAnonymous: read("ALLOW_ANONYMOUS") ?? false,
    models,
    observe: mayObserve ? observe : undefined,
    captureSeconds: read("CAPTURE_SECONDS") ?? 0,
    rescues: {
      off: new Set([...read("RESCUES_OFF"), ...read("REPAIRS_OFF")]),
      followUps: Math.floor(read("MAX_FOLLOW_UPS") ?? 3),
      repeatedTurns: Math.ceil(read("MAX_REPEATED_TURNS") ?? 0) || undefined,
    },
    timeouts: {
      firstEventMs: 1000 * (firstEvent ?? 120),
      stallMs: 1000 * (stall ?? 60),
      isDefault: { firstEvent: !firstEvent, stall: !stall },
    },
    storage: read("STORAGE") === false ? undefined : { ttlSeconds, shared },
    corsOrigins: read("CORS_ORIGINS"),
    requestsPerMinute: Math.ceil(read("RATE_LIMIT_PER_MINUTE") ?? 0),
    memoryBudget: 2 ** 20 * (read("MEMORY_BUDGET_MIB") ?? ISOLATE_BUDGET_MIB),
  };
}

/** A label that is mistyped would leave its key's turns mended, with nothing to show it. */
function labelsAmong(keys: ClientKey[], list: string): Set<string> {
  const labelOf = (entry: string): string | undefined =>
    keys.find(({ label }) => label.trim().toLowerCase() === entry.toLowerCase())?.label;
  // A label may have spaces in it.
  const entries = entriesOf(list, /[,\n]/).flatMap((entry) => (labelOf(entry) ? entry : entriesOf(entry)));
  return new Set(
    entries.map((entry, index) => {
      const label = labelOf(entry);
      if (label !== undefined) return label;
      throw wrongSetting(
        "OBSERVE_KEYS",
        `has no key's label as entry ${index + 1}. It takes labels such as key-1, and not keys.`,
      );
    }),
  );
}

/** Reads `ORIGINS`, `ORIGIN_API_KEY` and `STREAM_INTERVAL`. */
export function readOrigins(settings: Settings): Origin[] {
  const allowsInterval = readSetting(settings, "STREAM_INTERVAL") ?? true;
  const origins = readSetting(settings, "ORIGINS").map(({ apiKey, headers, ...entry }, index): Origin => {
    const sent = originHeaders(apiKey ?? readSetting(settings, "ORIGIN_API_KEY"), headers);
    return { ...entry, name: `origin-${index + 1}`, headers: sent, allowsInterval };
  });
  return [...new Map(origins.map((origin) => [`${origin.binding} ${origin.url}`, origin])).values()];
}

function originHeaders(apiKey: string, extra: Record<string, string> = {}): Record<string, string> {
  try {
    const headers = new Headers(extra);
    if (apiKey && !headers.has("authorization"))
      headers.set("authorization", `Bearer ${apiKey.replace(/^Bearer\s+/i, "")}`);
    return Object.fromEntries(headers);
  } catch {
    throw wrongSetting("ORIGINS", "or ORIGIN_API_KEY has a key or header with a character that HTTP does not allow.");
  }
}
