import * as z from "zod";
import { TurnError } from "../turn/error.ts";
import type { SettingName, Settings } from "./names.ts";

/** Yes or no, as a setting or inside one: `true`, `1`, `yes`, `on` and their opposites, in any letter case. */
export const flag = z.preprocess((value) => String(value).trim(), z.stringbool({ error: "Expected true or false" }));

/** The error for a setting. Clients see it, so it never repeats a value that might be a secret. */
export function wrongSetting(name: SettingName, problem: string): TurnError {
  return new TurnError("misconfigured", `The setting ${name} ${problem}`);
}

/** Removes the spaces and the pair of quotes that a shell or a dashboard may have left around a value. */
function unwrap(text: string): string {
  const trimmed = text.trim();
  return /^(["'])((?:(?!\1).)*)\1$/s.exec(trimmed)?.[2]?.trim() ?? trimmed;
}

/** A setting as text, or "" if it is not set. */
export function readText(settings: Settings, name: SettingName): string {
  const value = settings[name] ?? "";
  if (typeof value !== "string") return JSON.stringify(value);
  return unwrap(value).replace(/^"([[{].*[\]}])"$/s, "$1");
}

/** A list, as a JSON array or with commas or white space between its entries. */
export function readList(settings: Settings, name: SettingName): string[] {
  const entries = readText(settings, name).replace(/^\[(.*)\]$/s, "$1");
  return entries
    .split(/[\s,]+/)
    .map(unwrap)
    .filter(Boolean);
}

export function readFlag(settings: Settings, name: SettingName, fallback: boolean): boolean {
  const result = flag.safeParse(readText(settings, name) || fallback);
  if (result.success) return result.data;
  throw wrongSetting(name, "must be true or false.");
}

export function readNumber(
  settings: Settings,
  name: SettingName,
  fallback: number,
  [min, max]: [number, number],
): number {
  const value = Number(readText(settings, name) || fallback);
  if (value >= min && value <= max) return value;
  throw wrongSetting(name, `must be a plain number from ${min} to ${max}.`);
}

export function readJson<Schema extends z.ZodType>(
  settings: Settings,
  name: SettingName,
  schema: Schema,
): z.output<Schema> {
  let value: unknown;
  try {
    value = JSON.parse(readText(settings, name) || "{}", (_, member: unknown) => member ?? undefined);
  } catch {
    throw wrongSetting(name, "is not valid JSON. Check its quotes and commas.");
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw wrongSetting(
    name,
    `is wrong: ${z
      .prettifyError(result.error)
      .replace(/[✖→\s]+/g, " ")
      .trim()}`,
  );
}
