import * as z from "zod";
import type { ModelSetting, Origin, Timeouts } from "../origin/origin.ts";
import { LIMITS } from "../turn/limits.ts";
import { RESCUES, type RescueName, type RescuePolicy } from "../turn/repairs.ts";
import type { Settings } from "./names.ts";
import { readOrigins } from "./origins.ts";
import { readFlag, readJson, readList, readNumber, readText, wrongSetting } from "./values.ts";

export interface ClientKey {
  /** What the log calls this key. */
  label: string;
  key: string;
}

export interface Config {
  origins: Origin[];
  keys: ClientKey[];
  allowAnonymous: boolean;
  /** By model name in lower case, or `*`. */
  models: Map<string, ModelSetting>;
  rescues: RescuePolicy;
  timeouts: Timeouts;
  /** Absent when nothing may be stored. */
  storage: { ttlSeconds: number } | undefined;
  corsOrigins: string[];
}

const KEYS_FORM = 'List keys with commas between them, or give labels as JSON: {"ci": "the-key"}.';
const DAY_SECONDS = 86_400;

const modelSetting = z.preprocess(
  (value) => (typeof value === "string" ? { model: value } : value),
  z.strictObject({
    model: z.string().trim().min(1).optional(),
    dialect: z
      .string()
      .trim()
      .toLowerCase()
      .pipe(z.enum(["harmony", "chat"]))
      .optional(),
    reasoningBudget: z.coerce.number().int().min(0).optional(),
  }),
);

/** Reads every setting. A wrong one throws a `TurnError` that names it. */
export function readConfig(settings: Settings): Config {
  const models = Object.entries(readJson(settings, "MODELS", z.record(z.string(), modelSetting)));
  const ttlSeconds = readNumber(settings, "STORAGE_TTL_SECONDS", DAY_SECONDS, [1, 365 * DAY_SECONDS]);
  return {
    origins: readOrigins(settings),
    keys: readKeys(settings),
    allowAnonymous: readFlag(settings, "ALLOW_ANONYMOUS", false),
    models: new Map(models.map(([name, setting]) => [name.trim().toLowerCase(), setting])),
    rescues: {
      off: readRescuesOff(settings),
      followUps: Math.floor(readNumber(settings, "MAX_FOLLOW_UPS", 3, [0, LIMITS.followUps])),
    },
    timeouts: {
      firstEventMs: 1000 * readNumber(settings, "FIRST_EVENT_TIMEOUT_SECONDS", 120, [0.1, 3600]),
      stallMs: 1000 * readNumber(settings, "STALL_TIMEOUT_SECONDS", 60, [0.1, 3600]),
    },
    storage: readFlag(settings, "STORAGE", true) ? { ttlSeconds } : undefined,
    corsOrigins: readCorsOrigins(settings),
  };
}

function readKeys(settings: Settings): ClientKey[] {
  if (!readText(settings, "API_KEYS").startsWith("{")) {
    const keys = readList(settings, "API_KEYS").filter((key) => key.toLowerCase() !== "bearer");
    // A stray word of a label, a comment or some JSON would otherwise become a key that anyone can guess.
    const stray = keys.findIndex((key) => /[[\]{}"']|^[#=]|:$|^API_KEYS/.test(key));
    if (stray < 0) return keys.map((key, index) => ({ label: `key-${index + 1}`, key }));
    throw wrongSetting("API_KEYS", `has something other than a key as entry ${stray + 1}. ${KEYS_FORM}`);
  }
  // Zod's own message would name the entry, and so show a key that was typed where its label belongs.
  const labelled = Object.entries(readJson(settings, "API_KEYS", z.record(z.string(), z.unknown())));
  return labelled.map(([label, key]) => {
    if (typeof key === "string" && key.trim()) return { label, key: key.trim().replace(/^Bearer\s+/i, "") };
    throw wrongSetting("API_KEYS", `has a label with no key. ${KEYS_FORM}`);
  });
}

function readRescuesOff(settings: Settings): Set<RescueName> {
  const names = readList(settings, "RESCUES_OFF").flatMap((entry) => {
    const spelling = entry.toLowerCase().replaceAll("-", "_");
    const matches = RESCUES.filter((name) => name === spelling || spelling === "all");
    if (matches.length) return matches;
    throw wrongSetting("RESCUES_OFF", `names ${entry}, which is not one of: all, ${RESCUES.join(", ")}.`);
  });
  return new Set(names);
}

function readCorsOrigins(settings: Settings): string[] {
  return readList(settings, "CORS_ORIGINS").map((entry) => {
    if (entry === "*") return entry;
    const url = URL.canParse(entry) ? new URL(entry) : undefined;
    if (url?.host) return `${url.protocol}//${url.host}`;
    throw wrongSetting("CORS_ORIGINS", `has ${entry}, which is neither * nor a URL such as https://app.example.com.`);
  });
}
