import { readOrigins } from "../../config/index.ts";
import { readSetting } from "../../config/settings.ts";
import type { Origin } from "../../origin/origin.ts";
import { readOriginUrl } from "../flags.ts";
import type { LocalSettings } from "../local-settings.ts";
import { UsageError } from "../usage-error.ts";

/** A server to check. Its headers are all that goes to it, its key included. */
export type Target = Pick<Origin, "url" | "headers" | "models">;

export interface TargetFlags {
  origin?: string[];
  model?: string;
  "api-key"?: string;
  header?: string[];
}

/** What `ORIGINS` puts in the place of a binding's missing URL. */
const NO_URL = "http://localhost";

/** The servers that `--origin` names, or else those in `ORIGINS`, with the names of the bindings that are left out. */
export function readTargets(flags: TargetFlags, settings: LocalSettings): { targets: Target[]; bindings: string[] } {
  const listed = readOrigins(settings);
  const unreachable = listed.filter(({ binding, url }) => binding && url === NO_URL);
  const known = listed.filter((entry) => !unreachable.includes(entry));
  const given = flags.origin?.flatMap((text) => text.match(/[^\s,]+/g) ?? [text]).map(readOriginUrl);
  const urls = new Set(given ?? known.map(({ url }) => url));
  if (!urls.size) {
    const why = unreachable.length ? "ORIGINS has only bindings, which only a deployed Worker has" : "See --help";
    throw new UsageError(`doctor needs one --origin URL or more, or a URL in ORIGINS. ${why}.`);
  }

  const apiKey = readSetting({ ORIGIN_API_KEY: flags["api-key"] }, "ORIGIN_API_KEY") || undefined;
  const extra = (flags.header ?? []).map(readHeader);
  const entries = [...urls].map((url) => {
    // The operator's own entry for this server has the key and headers that it needs, unless flags give others.
    const entry = known.find((candidate) => candidate.url === url);
    const inherited = Object.entries(entry?.headers ?? {}).filter(([name]) => !apiKey || name !== "authorization");
    return {
      url,
      // An entry's headers hold its key already. One that goes without must not be sent ORIGIN_API_KEY.
      apiKey: apiKey ?? (entry && ""),
      headers: Object.fromEntries([...inherited, ...extra]),
      // Whoever names both the server and the model may be trying one that ORIGINS does not have yet.
      models: given && flags.model ? undefined : entry?.models,
    };
  });
  const origins = readOrigins({ ...settings, ORIGINS: JSON.stringify(entries) });
  return {
    targets: origins.map(({ url, headers, models }) => ({ url, headers, models })),
    bindings: given ? [] : unreachable.flatMap(({ binding }) => binding ?? []),
  };
}

function readHeader(text: string): [string, string] {
  const [, name, value] = /^\s*([\w-]+)\s*:\s*(.*?)\s*$/.exec(text) ?? [];
  if (name && value) return [name.toLowerCase(), value];
  throw new UsageError('--header needs a name, a colon and a value, as in --header "CF-Access-Client-Id: 123".');
}
