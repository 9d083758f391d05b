import { resolve } from "node:path";
import { type Config, readConfig } from "../../config/index.ts";
import { readFlags, readInteger } from "../flags.ts";
import { type LocalSettings, readLocalSettings } from "../local-settings.ts";
import { UsageError } from "../usage-error.ts";
import type { TrialPlan } from "./run-trials.ts";
import { checkSavable, readSavedRuns, type SavedRun } from "./saved-runs.ts";
import { readTargets, type Target } from "./targets.ts";
import { TASKS } from "./tasks.ts";

export const DOCTOR_HELP = `Usage: harmony-edge doctor [flags]

Checks a server and says what to change. Then it sends ${TASKS.length} tool-calling tasks straight to the server and through
the proxy, and compares the turns. It exits with 1 if a check fails, if too few turns through the proxy are
well-formed, if the proxy does harm, or if the run is worse than a saved one. The last line says why.

  --origin URL        A server; repeat it for more (each one in ORIGINS)
  --model NAME        The model to try (each server's first). Servers that do not serve it are skipped
  --api-key KEY       The servers' key. ORIGIN_API_KEY does the same and stays out of the shell's history
  --header "K: V"     A header to send to the servers; repeat it for more
  --settings FILE     Lines of NAME=value (.dev.vars, if there is one)
  --runs N            How often to run each task (3). 0 runs only the checks
  --concurrency N     Requests at a time (4)
  --max-tokens N      The limit on each turn (2048)
  --timeout SECONDS   The limit on each request (300)
  --no-stream         Ask for whole replies
  --at-least SHARE    The least share of well-formed turns that passes (90%)
  --save FILE         Write what --json prints to a file
  --compare FILE      Fail if this run is worse than the one in that file
  --json              Print JSON, with every turn in it`;

const FLAGS = {
  origin: { type: "string", multiple: true },
  model: { type: "string" },
  "api-key": { type: "string" },
  header: { type: "string", multiple: true },
  settings: { type: "string" },
  runs: { type: "string", default: "3" },
  concurrency: { type: "string", default: "4" },
  "max-tokens": { type: "string", default: "2048" },
  timeout: { type: "string", default: "300" },
  "no-stream": { type: "boolean", default: false },
  "at-least": { type: "string", default: "90%" },
  save: { type: "string" },
  compare: { type: "string" },
  json: { type: "boolean", default: false },
} as const;

export interface DoctorOptions {
  targets: Target[];
  /** The entries of `ORIGINS` that cannot be checked from here. */
  bindings: string[];
  modelName: string | undefined;
  plan: Omit<TrialPlan, "model">;
  timeoutMs: number;
  /** From 0 to 1. */
  atLeast: number;
  /** Empty without `--compare`. */
  saved: SavedRun[];
  save: string | undefined;
  /** `--save` and `--compare` name one file. */
  savesOverCompared: boolean;
  json: boolean;
  settings: LocalSettings;
  config: Config;
}

/** Reads the flags and each file that they name, so that a wrong one is refused before any request is sent. */
export function readDoctorOptions(args: string[]): DoctorOptions {
  const flags = readFlags(args, FLAGS);
  const { save, compare } = flags;
  const settings = readLocalSettings(flags.settings);
  if (save !== undefined) checkSavable(save);
  return {
    ...readTargets(flags, settings),
    modelName: flags.model,
    plan: {
      runs: readInteger("runs", flags.runs, [0, 1000]),
      concurrency: readInteger("concurrency", flags.concurrency, [1, 256]),
      maxTokens: readInteger("max-tokens", flags["max-tokens"], [1, 1_000_000]),
      stream: !flags["no-stream"],
    },
    timeoutMs: 1000 * readInteger("timeout", flags.timeout, [1, 3600]),
    atLeast: readShare(flags["at-least"]),
    saved: compare === undefined ? [] : readSavedRuns(compare),
    save,
    savesOverCompared: save !== undefined && compare !== undefined && resolve(save) === resolve(compare),
    json: flags.json,
    settings,
    config: readConfig(settings),
  };
}

/** With no percent sign, a number up to 1 is a fraction. So `1` is every turn, which is the stricter reading. */
function readShare(text: string): number {
  const [, digits, percent] = /^\s*(\d*\.?\d+)\s*(%)?\s*$/.exec(text.replace(",", ".")) ?? [];
  // 99.9 / 100 is a hair above 0.999, and would fail 999 turns of 1,000.
  const share = Number(percent || Number(digits) > 1 ? `${digits}e-2` : digits);
  if (share <= 1) return share;
  throw new UsageError("--at-least must be a share from 0% to 100%, written as 90%, 90 or 0.9.");
}
