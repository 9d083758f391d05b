import { existsSync, readFileSync } from "node:fs";
import { parse } from "dotenv";
import { SETTING_NAMES, type SettingName } from "../config/names.ts";
import { UsageError } from "./usage-error.ts";

export type LocalSettings = Partial<Record<SettingName, string>>;

const FILE = ".dev.vars";

/** The Worker's settings from the environment, or else from `.dev.vars`, which is read as wrangler reads it. */
export function readLocalSettings(): LocalSettings {
  const fromFile = existsSync(FILE) ? readFile() : {};
  const settings: LocalSettings = {};
  for (const name of SETTING_NAMES) {
    const value = process.env[name] || fromFile[name];
    if (value) settings[name] = value;
  }
  return settings;
}

/** The format skips what it cannot read, and a skipped `API_KEYS` would leave the proxy open. So that is pointed out. */
function readFile(): Record<string, string> {
  const text = readFileSync(FILE, "utf8");
  const values = parse(text);
  const names = Object.keys(values);
  if (!names.length && /^\s*[^\s#]/m.test(text)) {
    throw new UsageError(`${FILE} has no line of the form NAME=value. It must be saved as UTF-8.`);
  }
  for (const name of names) {
    const isKnown = SETTING_NAMES.some((known) => known === name);
    const isCut = new RegExp(`^\\s*${name}\\s*=\\s*(?!["'\\s])(?:.*\\S#|.*,\\s*$)`, "m").test(text);
    if (!isKnown) console.error(`${FILE} sets ${name}, which is not one of: ${SETTING_NAMES.join(", ")}.`);
    else if (isCut) console.error(`${name} in ${FILE} may be cut short. A value with # or line breaks needs quotes.`);
  }
  return values;
}
