import * as z from "zod";
import type { Settings } from "./names.ts";
import { readJson, readList, readText, wrongSetting } from "./values.ts";

export interface ClientKey {
  /** What the log calls this key. */
  label: string;
  key: string;
}

const FORM = 'List keys with commas between them, or give labels as JSON: {"ci": "the-key"}.';
/** A piece of JSON, of a label as in `ci: KEY`, or of a whole assignment. */
const SYNTAX = /[[\]{}"']|^[#=]|:$|^API_KEYS/;
/** What opens a remark, as in `KEY // for the ci` or `KEY (ci)`. A key in base64 may open with `//`, but is longer. */
const REMARK = /^(?:\/[/*]|--|[;(<]).{0,15}$|^[^\p{L}\p{N}]+$/u;
const WORD = /^\p{L}{1,15}[.!?)]?$/u;

/** Reads `API_KEYS`. A stray word of a label or a remark must not become a key that anyone can guess. */
export function readKeys(settings: Settings): { keys: ClientKey[]; warnings: string[] } {
  if (readText(settings, "API_KEYS").startsWith("{")) return { keys: readLabelled(settings), warnings: [] };
  const entries = readList(settings, "API_KEYS").filter((entry) => entry.toLowerCase() !== "bearer");
  const stray = entries.findIndex((entry, index) => isStray(entry, entries[index + 1] ?? ""));
  if (stray >= 0) throw wrongSetting("API_KEYS", `has something other than a key as entry ${stray + 1}. ${FORM}`);

  const keys = entries.map((key, index) => ({ label: `key-${index + 1}`, key }));
  // `alice bob` may be two keys, so words with nothing to mark them as a remark cannot be refused.
  const words = keys.filter(({ key }) => keys.length > 1 && WORD.test(key)).map(({ label }) => label);
  const warning = `API_KEYS has plain words, and each is a key that anyone can guess: ${words.join(", ")}. ${FORM}`;
  return { keys, warnings: words.length ? [warning] : [] };
}

function isStray(entry: string, next: string): boolean {
  // As in `KEY// for the ci`.
  const endsInRemark = /(?:\/\/|#)\p{L}{0,15}$/u.test(entry) && WORD.test(next);
  return SYNTAX.test(entry) || REMARK.test(entry) || endsInRemark;
}

function readLabelled(settings: Settings): ClientKey[] {
  // Zod's own message would name the entry, and so show a key that was typed where its label belongs.
  const labelled = Object.entries(readJson(settings, "API_KEYS", z.record(z.string(), z.unknown())));
  return labelled.map(([label, key]) => {
    if (typeof key === "string" && key.trim()) return { label, key: key.trim().replace(/^Bearer\s+/i, "") };
    throw wrongSetting("API_KEYS", `has a label with no key. ${FORM}`);
  });
}
