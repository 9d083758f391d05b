import * as z from "zod";
import { numeric } from "../api/field-types.ts";
import { amendment, FORMATS } from "../families/index.ts";
import type { ModelSetting } from "../origin/origin.ts";
import { EFFORT_LEVELS, levelNamed } from "../turn/effort.ts";
import { RESCUES } from "../turn/repairs.ts";
import { isObject } from "../turn/turn.ts";
import { flag, fromJson, text } from "./values.ts";

/** What is left of a word when letter case and separators are set aside: `Max_Tokens` and `maxTokens` are the same. */
const bare = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");

function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  const respell = (value: unknown): unknown => words.find((word) => bare(word) === bare(String(value))) ?? value;
  return z.preprocess(respell, z.enum(words));
}

/** Gives an object's keys the spellings of these names, or of the names that they are other words for. */
function withKeys(value: unknown, names: string[], synonyms: Record<string, string> = {}): unknown {
  if (!isObject(value)) return value;
  const spellings = new Map([...names.map((name) => [bare(name), name] as const), ...Object.entries(synonyms)]);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [spellings.get(bare(key)) ?? key, member]));
}

const share = z
  .string()
  .regex(/^\s*\d+(\.\d+)?\s*%\s*$/)
  .transform((text) => ({ share: Number.parseFloat(text) / 100 }))
  .refine(({ share }) => share <= 1);

/** The share of conversations that is observed: all, none, or a percentage. */
export const observedShare = z.union(
  [share.transform(({ share }) => share), flag.transform(Number)],
  'Expected true, false, or a share up to "100%"',
);

const effortLevel = z.preprocess((value) => levelNamed(String(value)) ?? value, z.enum(EFFORT_LEVELS));

const formatName = oneOf(FORMATS.map(({ name }) => name));
/** Where the proxy renders the prompt itself, it reads the reply in code, and would pass over a description. */
const describedName = oneOf(FORMATS.flatMap(({ name, ownPrompt }) => (ownPrompt ? [] : name)));
const described = amendment.extend({ extends: describedName.optional() });
/** A union's error would say only that neither fits, and not what is wrong with the one that was meant. */
const format = z.unknown().transform((value, context) => {
  const { data, error } = (isObject(value) ? described : formatName).safeParse(value);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  return data;
});

const SAMPLING = {
  temperature: numeric(z.number().min(0)),
  top_p: numeric(z.number().gt(0).max(1)),
  top_k: numeric(z.int().min(-1)),
  min_p: numeric(z.number().min(0).max(1)),
  seed: numeric(z.int()),
  presence_penalty: numeric(z.number().min(-2).max(2)),
  frequency_penalty: numeric(z.number().min(-2).max(2)),
  repetition_penalty: numeric(z.number().positive()),
  logit_bias: z.record(z.string(), numeric()),
};

const FIELDS = {
  model: z.string().trim().min(1),
  format,
  route: oneOf(["chat", "raw"]),
  opensThink: flag,
  textOnly: flag,
  reasoningBudget: z.union([share, numeric(z.int().min(0))], 'Expected a number of tokens, or a share up to "100%"'),
  toolStream: z.union([oneOf(["eager"]), flag], 'Expected true, false or "eager"'),
  effort: z.union([effortLevel, numeric(z.int().min(0))], `Expected ${EFFORT_LEVELS.join(", ")} or a number`),
  thinking: flag,
  keepThoughts: flag,
  sampling: z.preprocess((value) => withKeys(value, Object.keys(SAMPLING)), z.strictObject(SAMPLING).partial()),
  maxTokens: numeric(z.int().positive()),
  repairs: flag,
  observe: observedShare,
  rescuesOff: z
    .preprocess((value) => String(value).match(/[^\s,]+/g) ?? [], z.array(oneOf([...RESCUES, "all"])))
    .transform((names) => RESCUES.filter((name) => names.includes(name) || names.includes("all"))),
};

/** The names that a request has for the same things. */
const SYNONYMS = {
  reasoningeffort: "effort",
  enablethinking: "thinking",
  preservethinking: "keepThoughts",
  maxcompletiontokens: "maxTokens",
  maxoutputtokens: "maxTokens",
};

/** A name alone is an alias, and sampling values may stand beside the other fields, as they do in a request. */
function tidy(value: unknown): unknown {
  if (typeof value === "string") return { model: value };
  const entry = withKeys(value, [...Object.keys(FIELDS), ...Object.keys(SAMPLING)], SYNONYMS);
  if (!isObject(entry)) return entry;
  const members = Object.entries(entry);
  const loose = members.filter(([key]) => Object.hasOwn(SAMPLING, key));
  if (!loose.length) return entry;
  const sampling = { ...Object.fromEntries(loose), ...(isObject(entry.sampling) && entry.sampling) };
  return { ...Object.fromEntries(members.filter((member) => !loose.includes(member))), sampling };
}

const entry = z.preprocess(tidy, z.strictObject(FIELDS).partial());

/** `MODELS`, by name or pattern in lower case. */
export const models = text.transform((json, context): Map<string, ModelSetting> => {
  const entries = Object.entries(fromJson(json, z.record(z.string(), entry), context));
  return new Map(entries.map(([name, setting]) => [name.trim().toLowerCase(), setting]));
});
