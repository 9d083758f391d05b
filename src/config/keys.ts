import * as z from "zod";
import { entriesOf, fromJson, refuse, text } from "./values.ts";

export interface ClientKey {
  /** What the log calls this key. */
  label: string;
  key: string;
}

const FORM = 'List keys with commas between them, or give labels as JSON: {"ci": "the-key"}.';
/** A piece of JSON, of a label as in `ci: KEY`, or of a whole assignment. */
const SYNTAX = /[[\]{}"']|^[#=]|:$|^(?:API|OPERATOR)_KEYS/;
/** What opens a remark, as in `KEY // for the ci` or `KEY (ci)`. A key in base64 may open with `//`, but is longer. */
const REMARK = /^(?:\/[/*]|--|[;(<]).{0,15}$|^[^\p{L}\p{N}]+$/u;
const WORD = /^\p{L}{1,15}[.!?)]?$/u;

/** A setting that holds keys. A stray word of a label or a remark must not become a key that anyone can guess. */
export function clientKeys(kind: string): z.ZodType<ClientKey[]> {
  return text.transform((value, context) => {
    if (value.startsWith("{")) return labelledKeys(value, context);
    const entries = entriesOf(value).filter((entry) => entry.toLowerCase() !== "bearer");
    const stray = entries.findIndex((entry, index) => isStray(entry, entries[index + 1] ?? ""));
    if (stray >= 0) return refuse(context, `has something other than a key as entry ${stray + 1}. ${FORM}`);
    // As in `alice 3f9a…`. A word that stands alone, or under a label, is plainly meant as a key.
    const word = entries.length > 1 ? entries.findIndex((entry) => WORD.test(entry)) : -1;
    if (word >= 0) return refuse(context, `has a plain word as entry ${word + 1}, which may be a name. ${FORM}`);
    return entries.map((key, index) => ({ label: `${kind}-${index + 1}`, key }));
  });
}

function isStray(entry: string, next: string): boolean {
  // As in `KEY// for the ci`.
  const endsInRemark = /(?:\/\/|#)\p{L}{0,15}$/u.test(entry) && WORD.test(next);
  return SYNTAX.test(entry) || REMARK.test(entry) || endsInRemark;
}

function labelledKeys(json: string, context: z.RefinementCtx): ClientKey[] {
  // Zod's own message would name the entry, and so show a key that was typed where its label belongs.
  const labelled = Object.entries(fromJson(json, z.record(z.string(), z.unknown()), context));
  return labelled.map(([label, key]) => {
    if (typeof key === "string" && key.trim()) return { label, key: key.trim().replace(/^Bearer\s+/i, "") };
    return refuse(context, `has a label with no key. ${FORM}`);
  });
}
