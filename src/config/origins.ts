import * as z from "zod";
import { modelName, numeric } from "../api/field-types.ts";
import { entriesOf, fromJson, refuse, text } from "./values.ts";

const entry = z.strictObject({
  url: z.string().optional(),
  apiKey: z.string().trim().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  binding: z.string().trim().optional(),
  models: z
    .preprocess((value) => (typeof value === "string" ? value.match(/[^\s,]+/g) : value), z.array(modelName).min(1))
    .optional(),
  weight: numeric(z.number().positive()).optional(),
});

const entries = z.preprocess(
  (value) => [value].flat().map((item) => (typeof item === "string" ? { url: item } : item)),
  z.array(entry),
);

/** `ORIGINS`: a list of URLs, or JSON. */
export const originEntries = text.transform((value, context) => {
  const listed: z.output<typeof entries> = value.includes("{")
    ? fromJson(value, entries, context)
    : entriesOf(value).map((url) => ({ url }));
  const form = "an http:// or https:// URL with no password or query, such as https://gpu.example.com";
  return Array.from(listed, (one, index) => ({
    ...one,
    url:
      baseUrl(one.url ?? (one.binding ? "http://localhost" : "")) ??
      refuse(context, `has a wrong entry, number ${index + 1}. Each needs ${form}.`),
  }));
});

/** The root of a server, from its URL as people paste it: with a trailing slash, `/v1` or a whole route. */
export function baseUrl(text: string): string | undefined {
  const trimmed = text.trim();
  const isLocal = /^(localhost|127\.0\.0\.1)(:|\/|$)/i.test(trimmed);
  const absolute = isLocal ? `http://${trimmed}` : trimmed;
  if (!URL.canParse(absolute)) return undefined;
  const url = new URL(absolute);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password || url.search) return undefined;
  return url.origin + url.pathname.replace(/(\/+v1(\/(chat\/completions|completions|models))?)?\/*$/i, "");
}
