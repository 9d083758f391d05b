import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { WorkerOptions } from "miniflare";

/** What wrangler.toml says of the runtime. An installed package has no wrangler to read it with. */
export const RUNTIME = {
  compatibilityDate: "2026-04-26",
  compatibilityFlags: ["enable_request_signal"],
  durableObjects: { MEMORY: { className: "Memory", useSQLite: true } },
};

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

/** Runs the Worker in workerd, with no account and no call to Cloudflare. */
export async function startWorker(setup: WorkerSetup): Promise<RunningWorker> {
  // It is slow to load, and --help or a wrong flag should not wait for it.
  const { Miniflare } = await import("miniflare");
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
