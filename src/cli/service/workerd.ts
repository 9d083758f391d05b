// Miniflare's own launcher will not do for a service: it hides the process, takes no V8 flags, and kills it at SIGTERM.
import { type ChildProcess, spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { isIPv6 } from "node:net";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Config } from "miniflare";
import type { Host } from "./host.ts";

/** What wrangler.toml says of the runtime. An installed package has no wrangler to read it with. */
export const RUNTIME = {
  compatibilityDate: "2026-04-26",
  compatibilityFlags: ["enable_request_signal"],
  durableObjects: { MEMORY: { className: "Memory", useSQLite: true } },
};

/** The built Worker, with what `serve` adds. It lies beside the built command, of which this module is a part. */
const SERVED_BUNDLE = new URL("served.js", import.meta.url);

export interface WorkerdSetup {
  listen: { host: string; port: number };
  host: Pick<Host, "address" | "secret">;
  /** Where the Durable Object's databases live. Absent when storage is off, or shared. */
  dataDirectory: string | undefined;
  /** The host reaches a shared store, in place of the Durable Object. */
  hasSharedStore?: boolean;
  heapMiB: number;
  log(line: string): void;
}

/** It outlives any signal but SIGKILL, and its input closes when `serve` ends, however that happens. */
const WATCHDOG = `
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  process.stdin.resume().on("close", () => process.kill(Number(process.argv[1]), "SIGKILL"));`;

/** Starts workerd on the clients' own port. It emits `listening`, with that port, once it is. */
export async function spawnWorkerd(setup: WorkerdSetup): Promise<ChildProcess> {
  // It is slow to load, and --help or a wrong flag should not wait for it.
  const { serializeConfig } = await import("miniflare");
  const config = serializeConfig(await configOf(setup));
  const binary: string = createRequire(import.meta.url)("workerd").default;
  // A signal to the process group is for `serve` alone to act on.
  const apart = { detached: true, windowsHide: true };
  const child = spawn(binary, ["serve", "--binary", "--control-fd=3", "-"], {
    ...apart,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const watchdog = spawn(process.execPath, ["-e", WATCHDOG, String(child.pid)], {
    ...apart,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Once workerd has gone, its process id may be given to another.
  child.once("exit", () => watchdog.kill("SIGKILL"));
  // If it dies before it has read this, its exit says more than the broken pipe.
  child.stdin.on("error", () => {}).end(config);
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", setup.log);
  (child.stdio[3] as Readable).once("data", (report) => child.emit("listening", JSON.parse(report).port));
  return child;
}

/** A host and port as a URL has them. */
export function authority({ host, port }: WorkerdSetup["listen"]): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

async function configOf({ listen, host, dataDirectory, hasSharedStore, heapMiB }: WorkerdSetup): Promise<Config> {
  const { compatibilityDate, compatibilityFlags, durableObjects } = RUNTIME;
  const { className } = durableObjects.MEMORY;
  const worker = {
    compatibilityDate,
    compatibilityFlags,
    modules: [{ name: "served.js", esModule: await readFile(SERVED_BUNDLE, "utf8") }],
    bindings: (hasSharedStore ? ["HOST", "STORE"] : ["HOST"]).map((name) => ({ name, service: { name: "host" } })),
  };
  const storingWorker = {
    ...worker,
    bindings: [...worker.bindings, { name: "MEMORY", durableObjectNamespace: { className } }],
    // The key names the folder and the files. It is the one that Miniflare gives, so its records open here.
    durableObjectNamespaces: [{ className, uniqueKey: `-${className}`, enableSql: true }],
    durableObjectStorage: { localDisk: "records" },
  };
  const injectRequestHeaders = [{ name: "authorization", value: host.secret }];
  const trustedCertificates = await extraCertificates();
  return {
    v8Flags: [`--max-old-space-size=${heapMiB}`],
    sockets: [{ name: "clients", address: authority(listen), http: {}, service: { name: "proxy" } }],
    services: [
      { name: "proxy", worker: dataDirectory ? storingWorker : worker },
      ...(dataDirectory ? [{ name: "records", disk: { path: dataDirectory, writable: true } }] : []),
      { name: "host", external: { address: host.address, http: { injectRequestHeaders } } },
      {
        // By default workerd reaches only public addresses, and an origin is usually down the hall.
        name: "internet",
        network: {
          allow: ["public", "private", "240.0.0.0/4"],
          tlsOptions: { trustBrowserCas: true, trustedCertificates },
        },
      },
    ],
  };
}

/** The private authorities that Node is told to trust, for an origin whose certificate comes from one. */
async function extraCertificates(): Promise<string[]> {
  // Node has already warned of a file that it cannot read.
  const text = await readFile(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8").catch(() => "");
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}
