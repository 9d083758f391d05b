import { existsSync, readFileSync } from "node:fs";
import { parse } from "dotenv";
import type { SettingName } from "../config/settings.ts";
import { SETTING_NAMES } from "../config/settings.ts";
import { UsageError } from "./usage-error.ts";

export type LocalSettings = Partial<Record<SettingName, string>>;

const USUAL_FILE = ".dev.vars";
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:\s)/;

/** The Worker's settings from the environment, or else from a file, which is read as wrangler reads `.dev.vars`. */
export function readLocalSettings(file?: string): LocalSettings {
  const fromFile = file !== undefined || existsSync(USUAL_FILE) ? readFile(file ?? USUAL_FILE) : {};
  const settings: LocalSettings = {};
  for (const name of SETTING_NAMES) {
    const value = process.env[name] || fromFile[name];
    if (value) settings[name] = value;
  }
  return settings;
}

/** The format skips what it cannot read, and a skipped `API_KEYS` would leave the proxy open. So that is pointed out. */
function readFile(file: string): Record<string, string> {
  const text = readText(file);
  const values = parse(text);
  const names = Object.keys(values);
  if (!names.length && /^\s*[^\s#]/m.test(text)) {
    throw new UsageError(`${file} has no line of the form NAME=value. It must be saved as UTF-8.`);
  }
  checkLines(file, text, values);
  for (const name of names) {
    const isKnown = SETTING_NAMES.some((known) => known === name);
    const isCut = new RegExp(`^\\s*${name}\\s*=\\s*(?!["'\\s])(?:.*\\S#|.*,\\s*$)`, "m").test(text);
    if (!isKnown) console.error(`${file} sets ${name}, which is not one of: ${SETTING_NAMES.join(", ")}.`);
    else if (isCut) console.error(`${name} in ${file} may be cut short. A value with # or line breaks needs quotes.`);
  }
  return values;
}

function readText(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw new UsageError(`Cannot read the settings in ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

/** Names lines by their numbers, since any of them may hold a key. */
function checkLines(file: string, text: string, values: Record<string, string>): void {
  const quotedLines = Object.values(values).flatMap((value) => value.split("\n").slice(1));
  const hasKeys = "API_KEYS" in values || Boolean(process.env.API_KEYS);
  const seen = new Set<string>();
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^\s*(?:#|["'`]?\s*$)/.test(line) || quotedLines.some((quoted) => quoted && line.startsWith(quoted))) continue;
    const where = `Line ${index + 1} of ${file}`;
    if (!hasKeys && triesToSetKeys(line)) {
      throw new UsageError(`${where} does not set API_KEYS. Write it as API_KEYS=value, with nothing before it.`);
    }
    const name = ASSIGNMENT.exec(line)?.[1];
    if (!name) console.error(`${where} is not of the form NAME=value, so it is skipped.`);
    else if (seen.has(name)) console.error(`${where} sets ${name} again, and only the last value counts.`);
    else seen.add(name);
  }
}

/** As `set API_KEYS=…`, `$env:API_KEYS=…` and `api_keys=…` do. A comment or another setting's value may name it freely. */
function triesToSetKeys(line: string): boolean {
  const statement = line.replace(/#.*|^\s*(?:\/\/|;).*/, "");
  const name = ASSIGNMENT.exec(statement)?.[1];
  if (!name) return /\bAPI_KEYS\b/i.test(statement);
  return /\bAPI_KEYS\b/i.test(name) || /[\s;]API_KEYS\s*=/i.test(statement);
}
