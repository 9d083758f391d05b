import { type Config, readConfig } from "../../config/index.ts";
import { readFlag } from "../../config/values.ts";
import { readOriginUrl } from "../flags.ts";
import { type LocalSettings, readLocalSettings } from "../local-settings.ts";
import { UsageError } from "../usage-error.ts";
import { machineBudgetMiB } from "./memory-limits.ts";

export interface Sources {
  file: string | undefined;
  /** The values of `--origin`. */
  origins: string[] | undefined;
  /** Whether clients need no key unless the settings say otherwise. */
  isOpenByDefault: boolean;
}

export interface ServeSettings {
  settings: LocalSettings;
  config: Config;
  hasInspector: boolean;
}

/** Reads the settings and checks them all, so that the Worker is never given wrong ones. */
export function readServeSettings({ file, origins, isOpenByDefault }: Sources): ServeSettings {
  const settings: LocalSettings = {
    ALLOW_ANONYMOUS: String(isOpenByDefault),
    MEMORY_BUDGET_MIB: String(machineBudgetMiB()),
    ...readLocalSettings(file),
  };
  const listed = origins?.flatMap((text) => text.match(/[^\s,]+/g) ?? [text]);
  if (listed) settings.ORIGINS = listed.map(readOriginUrl).join(" ");
  const config = readConfig(settings);
  const hasInspector = readFlag(settings, "INSPECTOR", true);
  if (!config.keys.length && !config.allowAnonymous) {
    throw new UsageError("Set API_KEYS to the keys that clients must send, or ALLOW_ANONYMOUS=true to let anyone in.");
  }
  if (config.origins.some(({ binding }) => binding)) {
    throw new UsageError("ORIGINS names a binding, which only a deployed Worker has. Give a URL with --origin.");
  }
  for (const warning of config.warnings) console.error(warning);
  return { settings, config, hasInspector };
}

/** Refuses settings that a running server cannot take, given those that it started with and those that it has now. */
export function checkReload(first: Config, next: Config, current = first): void {
  // A file that has lost its keys, as while an editor saves it, must not open a server that had some.
  if (current.keys.length && !next.keys.length)
    throw new UsageError("API_KEYS is empty. Going without keys needs a restart.");
  if (first.origins.length && !next.origins.length) throw new UsageError("ORIGINS is empty.");
  if (next.storage && !first.storage) throw new UsageError("Turning STORAGE on needs a restart.");
  if (next.memoryBudget > first.memoryBudget) throw new UsageError("Raising MEMORY_BUDGET_MIB needs a restart.");
}
