import type { ModelSetting, Origin, Timeouts } from "../origin/origin.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { ClientKey } from "./keys.ts";
import type { SettingName, Settings } from "./settings.ts";
import { readSetting, wrongSetting } from "./settings.ts";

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
  storage: { ttlSeconds: number } | undefined;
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
  return {
    origins: readOrigins(settings),
    keys: read("API_KEYS"),
    operatorKeys: read("OPERATOR_KEYS"),
    allowAnonymous: read("ALLOW_ANONYMOUS") ?? false,
    models: read("MODELS"),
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
    storage: read("STORAGE") === false ? undefined : { ttlSeconds },
    corsOrigins: read("CORS_ORIGINS"),
    requestsPerMinute: Math.ceil(read("RATE_LIMIT_PER_MINUTE") ?? 0),
    memoryBudget: 2 ** 20 * (read("MEMORY_BUDGET_MIB") ?? ISOLATE_BUDGET_MIB),
  };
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
