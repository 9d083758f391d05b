/** The Worker's settings. docs/settings.md explains each. */
export const SETTING_NAMES = [
  "ORIGINS",
  "ORIGIN_API_KEY",
  "API_KEYS",
  "OPERATOR_KEYS",
  "ALLOW_ANONYMOUS",
  "MODELS",
  "RESCUES_OFF",
  "REPAIRS_OFF",
  "MAX_FOLLOW_UPS",
  "MAX_REPEATED_TURNS",
  "FIRST_EVENT_TIMEOUT_SECONDS",
  "STALL_TIMEOUT_SECONDS",
  "RATE_LIMIT_PER_MINUTE",
  "MEMORY_BUDGET_MIB",
  "STREAM_INTERVAL",
  "STORAGE",
  "STORAGE_TTL_SECONDS",
  "CORS_ORIGINS",
  "INSPECTOR",
] as const;

export type SettingName = (typeof SETTING_NAMES)[number];

/** Settings as the runtime hands them over: text, or the JSON value of a `[vars]` entry. */
export type Settings = Partial<Record<SettingName, unknown>>;
