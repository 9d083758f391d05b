// What every run on the real model begins with.
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../vllm/install.mjs";
import { CACHE, HERE, installCheckpoint, installWeights } from "./install.mjs";
import { Memory } from "./memory.mjs";
import { Sampler } from "./sampler.mjs";
import { buildProxy } from "./start-set-up.mjs";
import { Vocabulary } from "./vocabulary.mjs";

/** The flags that `prepareRun` reads, for `parseArgs`. */
export const RUN_OPTIONS = {
  proxy: { type: "string", default: ROOT },
  only: { type: "string", default: "" },
  replay: { type: "boolean", default: false },
  threads: { type: "string", default: "1" },
};

/** Makes the run's folder, builds the proxy, and opens the remembered tokens. A replay has no `sampler`. */
export async function prepareRun({ proxy, replay, threads }) {
  await installCheckpoint();
  mkdirSync(join(CACHE, "runs"), { recursive: true });
  const folder = mkdtempSync(join(CACHE, "runs/"));
  console.error(`Logs, transcripts and results go to ${folder}`);

  const cli = await buildProxy(proxy);
  const memory = new Memory(join(HERE, "memory.jsonl"));
  const sampler = replay
    ? undefined
    : new Sampler(memory, { weights: await installWeights(), threads, log: join(folder, "sampler.log") });
  return { folder, cli, memory, sampler, vocabulary: new Vocabulary() };
}
