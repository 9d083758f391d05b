// The file that `--save` writes and `--compare` reads.
import { accessSync, constants, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { parseJson } from "../../json/json-text.ts";
import { UsageError } from "../usage-error.ts";

/** Of what `--json` prints. A field that is added leaves it as it is. */
export const FORMAT_VERSION = 2;

/** Only what a comparison reads. */
const savedRun = z.object({
  version: z.literal(FORMAT_VERSION),
  origin: z.string(),
  model: z.object({ id: z.string() }).optional(),
  plan: z.object({ runs: z.number(), concurrency: z.number(), maxTokens: z.number(), stream: z.boolean() }),
  checks: z.array(z.object({ check: z.string(), status: z.enum(["ok", "warn", "fail"]) })),
  trials: z.array(
    z.object({
      task: z.string(),
      proxy: z.object({
        fault: z.string().optional(),
        isRight: z.boolean(),
        totalMs: z.number(),
        report: z.object({ generations: z.number() }).optional(),
      }),
    }),
  ),
  // Runs that were saved before the doctor gave a verdict have none.
  verdict: z.object({ status: z.string() }).optional(),
});

export type SavedRun = z.output<typeof savedRun>;

/** The runs in a file, one for each origin that was checked. */
export function readSavedRuns(file: string): SavedRun[] {
  // `npm run doctor -- --json > FILE` puts npm's own lines first.
  const json = parseJson(readText(file).replace(/^(?:\s*>.*)+/, ""));
  const saved = z.array(savedRun).safeParse([json].flat()).data;
  const runs = saved?.filter(({ verdict }) => verdict?.status !== "skipped");
  if (runs?.length) return runs;
  throw new UsageError(
    `${file} is not a run that --compare can read. Give it what --save or --json wrote, in version ${FORMAT_VERSION}.`,
  );
}

/** This origin's own run. An upgrade is often tried at a new address, so any other run is better than none. */
export function savedRunFor(runs: SavedRun[], now: Pick<SavedRun, "origin" | "model">): SavedRun | undefined {
  const ofModel = runs.find(({ model }) => model?.id === now.model?.id);
  return runs.find(({ origin }) => origin === now.origin) ?? ofModel ?? runs[0];
}

/** A run can take hours, so a file that it could not be saved to is refused first. */
export function checkSavable(file: string): void {
  if (!file.trim()) throw new UsageError("--save needs the name of a file.");
  const exists = existsSync(file);
  if (/[/\\]$/.test(file) || (exists && statSync(file).isDirectory())) {
    throw new UsageError(`--save needs the name of a file, and ${file} names a folder.`);
  }
  saving(file, () => accessSync(exists ? file : `${dirname(file)}/`, constants.W_OK));
}

export function saveRuns(file: string, json: string): void {
  saving(file, () => writeFileSync(file, `${json}\n`));
}

function saving(file: string, step: () => void): void {
  try {
    step();
  } catch (error) {
    throw new UsageError(`Cannot save the run to ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    // Windows PowerShell's `>` writes UTF-16, and says so in the first two bytes.
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    throw new UsageError(`Cannot read the saved run in ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
}
