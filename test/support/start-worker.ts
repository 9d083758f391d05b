import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Miniflare, type WorkerOptions } from "miniflare";

import { RUNTIME } from "../../src/cli/service/workerd.ts";

export interface WorkerSetup {
  /** The Worker, built as one module. */
  bundle: string | URL;
  settings: Record<string, string>;
  host?: string;
  port?: number;
  /** Where the Durable Object's database lives. Without it, records last as long as the process. */
  dataDirectory?: string;
  /** Receives each line that the Worker logs. */
  log(line: string): void;
  bindings?: Pick<WorkerOptions, "serviceBindings" | "ratelimits">;
}

export interface RunningWorker {
  url: string;
  close(): Promise<void>;
}

/** Runs the Worker in Miniflare, as `wrangler dev` does, with no account and no call to Cloudflare. */
export async function startWorker(setup: WorkerSetup): Promise<RunningWorker> {
  const miniflare = new Miniflare({
    ...RUNTIME,
    ...setup.bindings,
    modules: [{ type: "ESModule", path: "worker.js", contents: await readFile(setup.bundle, "utf8") }],
    bindings: setup.settings,
    host: setup.host ?? "127.0.0.1",
    port: setup.port ?? 0,
    durableObjectsPersist: setup.dataDirectory,
    cf: false,
    handleRuntimeStdio(stdout: Readable, stderr: Readable): void {
      for (const input of [stdout, stderr]) createInterface({ input }).on("line", setup.log);
    },
  });
  try {
    return { url: (await miniflare.ready).origin, close: () => miniflare.dispose() };
  } catch (error) {
    await miniflare.dispose().catch(() => {});
    throw error;
  }
}
