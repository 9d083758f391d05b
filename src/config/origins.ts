import * as z from "zod";
import { modelName, numeric } from "../api/field-types.ts";
import type { Origin } from "../origin/origin.ts";
import type { Settings } from "./names.ts";
import { readFlag, readJson, readList, readText, wrongSetting } from "./values.ts";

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

/** Reads `ORIGINS`, `ORIGIN_API_KEY` and `STREAM_INTERVAL`. */
export function readOrigins(settings: Settings): Origin[] {
  const listed: z.output<typeof entries> = readText(settings, "ORIGINS").includes("{")
    ? readJson(settings, "ORIGINS", entries)
    : readList(settings, "ORIGINS").map((url) => ({ url }));
  const allowsInterval = readFlag(settings, "STREAM_INTERVAL", true);
  const origins = listed.map(({ url, apiKey, headers, binding, models, weight }, index): Origin => {
    const base = baseUrl(url ?? (binding ? "http://localhost" : ""));
    if (!base) {
      const form = "an http:// or https:// URL with no password or query, such as https://gpu.example.com";
      throw wrongSetting("ORIGINS", `has a wrong entry, number ${index + 1}. Each needs ${form}.`);
    }
    const sent = originHeaders(apiKey ?? readText(settings, "ORIGIN_API_KEY"), headers);
    return { name: `origin-${index + 1}`, url: base, headers: sent, binding, models, weight, allowsInterval };
  });
  return [...new Map(origins.map((origin) => [`${origin.binding} ${origin.url}`, origin])).values()];
}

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

function originHeaders(apiKey: string, extra: Record<string, string> = {}): Record<string, string> {
  try {
    const headers = new Headers(extra);
    if (apiKey && !headers.has("authorization"))
      headers.set("authorization", `Bearer ${apiKey.replace(/^Bearer\s+/i, "")}`);
    return Object.fromEntries(headers);
  } catch {
    throw wrongSetting("ORIGINS", "or ORIGIN_API_KEY has a key or header with a character that HTTP does not allow.");
  }
}
