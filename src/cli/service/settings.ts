import { type Config, readConfig } from "../../config/index.ts";
import { readSetting } from "../../config/settings.ts";
import { readOriginUrl } from "../flags.ts";
import { type LocalSettings, readLocalSettings } from "../local-settings.ts";
import { UsageError } from "../usage-error.ts";
import { machineBudgetMiB } from "./memory-limits.ts";

export interface Sources {
  file: string | undefined;
  /** The values of `--origin`. */
  origins: string[] | undefined;
  /** Whether the server listens on loopback alone. */
  isLoopback: boolean;
}

export interface ServeSettings {
  settings: LocalSettings;
  config: Config;
  hasInspector: boolean;
  /** No setting says who may use the server, so this machine's own programs may. */
  isOpenToLocal: boolean;
}

/** Reads the settings and checks them all, so that the Worker is never given wrong ones. */
export function readServeSettings({ file, origins, isLoopback }: Sources): ServeSettings {
  const settings: LocalSettings = {
    MEMORY_BUDGET_MIB: String(machineBudgetMiB()),
    ...readLocalSettings(file),
  };
  const listed = origins?.flatMap((text) => text.match(/[^\s,]+/g) ?? [text]);
  if (listed) settings.ORIGINS = listed.map(readOriginUrl).join(" ");
  const config = readConfig(settings);
  const hasInspector = readSetting(settings, "INSPECTOR") ?? true;
  const isOpenToLocal = isLoopback && !config.keys.length && readSetting(settings, "ALLOW_ANONYMOUS") === undefined;
  if (!config.keys.length && !config.allowAnonymous && !isOpenToLocal) {
    throw new UsageError("Set API_KEYS to the keys that clients must send, or ALLOW_ANONYMOUS=true to let anyone in.");
  }
  if (config.origins.some(({ binding }) => binding)) {
    throw new UsageError("ORIGINS names a binding, which only a deployed Worker has. Give a URL with --origin.");
  }
  return { settings, config, hasInspector, isOpenToLocal };
}

/** Refuses settings that a running server cannot take, given those that it started with and those that it has now. */
export function checkReload(first: Config, next: Config, current = first): void {
  // A file that has lost its keys, as while an editor saves it, must not open a server that had some.
  if (current.keys.length && !next.keys.length)
    throw new UsageError("API_KEYS is empty. Going without keys needs a restart.");
  if (first.origins.length && !next.origins.length) throw new UsageError("ORIGINS is empty.");
  if (next.storage && !first.storage) throw new UsageError("Turning STORAGE on needs a restart.");
  if (next.storage && JSON.stringify(next.storage.shared) !== JSON.stringify(first.storage?.shared))
    throw new UsageError("Changing STORAGE_URL needs a restart.");
  if (next.memoryBudget > first.memoryBudget) throw new UsageError("Raising MEMORY_BUDGET_MIB needs a restart.");
}
