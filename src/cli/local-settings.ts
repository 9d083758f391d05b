import { existsSync, readFileSync } from "node:fs";
import { parse } from "dotenv";
import { SETTING_NAMES, type SettingName } from "../config/names.ts";

export type LocalSettings = Partial<Record<SettingName, string>>;

const FILE = ".dev.vars";

/** The Worker's settings from the environment, or else from `.dev.vars`, which is read as wrangler reads it. */
export function readLocalSettings(): LocalSettings {
  const fromFile = existsSync(FILE) ? parse(readFileSync(FILE)) : {};
  const settings: LocalSettings = {};
  for (const name of SETTING_NAMES) {
    const value = process.env[name] || fromFile[name];
    if (value) settings[name] = value;
  }
  return settings;
}
