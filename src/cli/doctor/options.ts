import { type Config, readConfig, readOrigins } from "../../config/index.ts";
import { readSetting } from "../../config/settings.ts";
import { readFlags, readInteger, readOriginUrl } from "../flags.ts";
import { type LocalSettings, readLocalSettings } from "../local-settings.ts";
import { UsageError } from "../usage-error.ts";
import type { TrialPlan } from "./run-trials.ts";
import { TASKS } from "./tasks.ts";

export const DOCTOR_HELP = `Usage: harmony-edge doctor --origin URL [flags]

Checks a server and says what to change. Then it sends ${TASKS.length} tool-calling tasks straight to the server and through
the proxy, and compares the turns. It exits with 1 if a check fails.

  --origin URL        The server
  --model NAME        The model to try (the first that the server lists)
  --api-key KEY       The server's key. ORIGIN_API_KEY does the same and stays out of the shell's history
  --header "K: V"     A header to send to the server; repeat it for more
  --runs N            How often to run each task (3). 0 runs only the checks
  --concurrency N     Requests at a time (4)
  --max-tokens N      The limit on each turn (2048)
  --timeout SECONDS   The limit on each request (300)
  --no-stream         Ask for whole replies
  --json              Print JSON, with every turn in it`;

const FLAGS = {
  origin: { type: "string", multiple: true },
  model: { type: "string" },
  "api-key": { type: "string" },
  header: { type: "string", multiple: true },
  runs: { type: "string", default: "3" },
  concurrency: { type: "string", default: "4" },
  "max-tokens": { type: "string", default: "2048" },
  timeout: { type: "string", default: "300" },
  "no-stream": { type: "boolean", default: false },
  json: { type: "boolean", default: false },
} as const;

export interface DoctorOptions {
  url: string;
  /** All that goes to the origin, its key included. */
  headers: Record<string, string>;
  modelName: string | undefined;
  plan: Omit<TrialPlan, "model">;
  timeoutMs: number;
  json: boolean;
  /** The user's settings, with this server as the one origin. */
  settings: LocalSettings;
  config: Config;
}

export function readDoctorOptions(args: string[]): DoctorOptions {
  const flags = readFlags(args, FLAGS);
  const [origin, ...others] = flags.origin ?? [];
  if (origin === undefined || others.length) throw new UsageError("doctor needs one --origin URL. See --help.");
  const url = readOriginUrl(origin);
  const local = readLocalSettings();
  // The operator's own entry for this server has the key and headers that it needs, unless flags give others.
  const known = readOrigins(local).find((candidate) => candidate.url === url);
  const apiKey = readSetting({ ORIGIN_API_KEY: flags["api-key"] }, "ORIGIN_API_KEY") || undefined;
  const inherited = Object.entries(known?.headers ?? {}).filter(([name]) => !apiKey || name !== "authorization");
  const headers = Object.fromEntries([...inherited, ...(flags.header ?? []).map(readHeader)]);
  const settings = { ...local, ORIGINS: JSON.stringify([{ url, apiKey, headers }]) };
  const config = readConfig(settings);
  return {
    url,
    headers: config.origins[0]?.headers ?? {},
    modelName: flags.model,
    plan: {
      runs: readInteger("runs", flags.runs, [0, 1000]),
      concurrency: readInteger("concurrency", flags.concurrency, [1, 256]),
      maxTokens: readInteger("max-tokens", flags["max-tokens"], [1, 1_000_000]),
      stream: !flags["no-stream"],
    },
    timeoutMs: 1000 * readInteger("timeout", flags.timeout, [1, 3600]),
    json: flags.json,
    settings,
    config,
  };
}

function readHeader(text: string): [string, string] {
  const [, name, value] = /^\s*([\w-]+)\s*:\s*(.*?)\s*$/.exec(text) ?? [];
  if (name && value) return [name.toLowerCase(), value];
  throw new UsageError('--header needs a name, a colon and a value, as in --header "CF-Access-Client-Id: 123".');
}
