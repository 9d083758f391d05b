import type { ModelSetting, Origin, Timeouts } from "../origin/origin.ts";
import { LIMITS } from "../turn/limits.ts";
import { OPTIONAL_REPAIRS, RESCUES, type RescuePolicy } from "../turn/repairs.ts";
import { type ClientKey, readKeys } from "./keys.ts";
import { readModels } from "./models.ts";
import type { SettingName, Settings } from "./names.ts";
import { readOrigins } from "./origins.ts";
import { readFlag, readList, readNumber, readText, wrongSetting } from "./values.ts";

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
  const ttlSeconds = readNumber(settings, "STORAGE_TTL_SECONDS", DAY_SECONDS, [1, 365 * DAY_SECONDS]);
  return {
    origins: readOrigins(settings),
    keys: readKeys(settings, "API_KEYS"),
    operatorKeys: readKeys(settings, "OPERATOR_KEYS"),
    allowAnonymous: readFlag(settings, "ALLOW_ANONYMOUS", false),
    models: readModels(settings),
    rescues: {
      off: new Set([
        ...readNames(settings, "RESCUES_OFF", RESCUES),
        ...readNames(settings, "REPAIRS_OFF", OPTIONAL_REPAIRS),
      ]),
      followUps: Math.floor(readNumber(settings, "MAX_FOLLOW_UPS", 3, [0, LIMITS.followUps])),
      repeatedTurns: Math.ceil(readNumber(settings, "MAX_REPEATED_TURNS", 0, [0, LIMITS.messages])) || undefined,
    },
    timeouts: {
      firstEventMs: 1000 * readNumber(settings, "FIRST_EVENT_TIMEOUT_SECONDS", 120, [0.1, 3600]),
      stallMs: 1000 * readNumber(settings, "STALL_TIMEOUT_SECONDS", 60, [0.1, 3600]),
      isDefault: {
        firstEvent: !readText(settings, "FIRST_EVENT_TIMEOUT_SECONDS"),
        stall: !readText(settings, "STALL_TIMEOUT_SECONDS"),
      },
    },
    storage: readFlag(settings, "STORAGE", true) ? { ttlSeconds } : undefined,
    corsOrigins: readCorsOrigins(settings),
    requestsPerMinute: Math.ceil(readNumber(settings, "RATE_LIMIT_PER_MINUTE", 0, [0, 1_000_000])),
    memoryBudget: 2 ** 20 * readNumber(settings, "MEMORY_BUDGET_MIB", ISOLATE_BUDGET_MIB, [1, 65_536]),
  };
}

function readNames<Name extends string>(settings: Settings, setting: SettingName, known: readonly Name[]): Name[] {
  return readList(settings, setting).flatMap((entry) => {
    const spelling = entry.toLowerCase().replaceAll("-", "_");
    const matches = known.filter((name) => name === spelling || spelling === "all");
    if (matches.length) return matches;
    throw wrongSetting(setting, `names ${entry}, which is not one of: all, ${known.join(", ")}.`);
  });
}

function readCorsOrigins(settings: Settings): string[] {
  return readList(settings, "CORS_ORIGINS").map((entry) => {
    if (entry === "*") return entry;
    const url = URL.canParse(entry) ? new URL(entry) : undefined;
    if (url?.host) return `${url.protocol}//${url.host}`;
    throw wrongSetting("CORS_ORIGINS", `has ${entry}, which is neither * nor a URL such as https://app.example.com.`);
  });
}
