import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { banner } from "./banner.ts";
import { claimDataDirectory } from "./data-directory.ts";
import { startDemoOrigin } from "./demo/origin.ts";
import { readFlags, readInteger } from "./flags.ts";
import { departedClients } from "./service/departed-clients.ts";
import { startHost } from "./service/host.ts";
import { heapMiB } from "./service/memory-limits.ts";
import { Metrics } from "./service/metrics.ts";
import { checkReload, readServeSettings } from "./service/settings.ts";
import { openSharedStore } from "./service/shared-store.ts";
import { log, supervise } from "./service/supervise.ts";
import { authority, spawnWorkerd } from "./service/workerd.ts";
import { UsageError } from "./usage-error.ts";

export const SERVE_HELP = `Usage: harmony-edge serve [flags]

Runs the proxy in workerd, with no Cloudflare account.

  --origin URL        A vLLM server; repeat it for a pool. Overrides ORIGINS. With neither, a scripted demo starts
  --port N            The port to listen on (8787)
  --host H            The address to listen on (127.0.0.1). Any but loopback needs API_KEYS or ALLOW_ANONYMOUS=true
  --data-dir DIR      Where reasoning, responses and totals are kept (.harmony-edge), unless STORAGE_URL is set
  --settings FILE     Lines of NAME=value (.dev.vars, if there is one)
  --drain-seconds N   How long open replies may go on after SIGTERM (25)

Settings, such as ORIGIN_API_KEY and API_KEYS, come from the environment, or else from the file.
SIGHUP reads the file again, and cuts no reply. SIGINT, or a second SIGTERM, ends the server at once.`;

const FLAGS = {
  origin: { type: "string", multiple: true },
  port: { type: "string", default: "8787" },
  host: { type: "string", default: "127.0.0.1" },
  "data-dir": { type: "string", default: ".harmony-edge" },
  settings: { type: "string" },
  // Kubernetes kills a pod after 30 s by default.
  "drain-seconds": { type: "string", default: "25" },
} as const;

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

/** `harmony-edge serve`: runs the Worker until a signal ends the process. */
export async function serve(args: string[]): Promise<void> {
  const adopt = supervise();
  const flags = readFlags(args, FLAGS);
  const name = flags.host.replace(/[[\]\s]/g, "").toLowerCase();
  const sources = { file: flags.settings, origins: flags.origin, isLoopback: LOOPBACK.test(name) };
  const { settings, config, hasInspector, isOpenToLocal } = readServeSettings(sources);
  const drainSeconds = readInteger("drain-seconds", flags["drain-seconds"], [0, 86_400]);
  const { address, port, family } = await findPort(name, readInteger("port", flags.port, [0, 65535]));

  const isDemo = config.origins.length === 0;
  const demo = isDemo ? { ORIGINS: (await startDemoOrigin()).url } : {};
  const shared = config.storage?.shared;
  const dataDirectory = config.storage && !shared ? await claimDataDirectory(flags["data-dir"], port) : undefined;
  const store = shared && (await openSharedStore(shared, logConnection));
  const metrics = new Metrics();
  const host = await startHost(
    { settings: { ...settings, ...demo }, isOpenToLocal, isDemo },
    metrics,
    () => departedClients(port, family === "IPv6"),
    store,
  );
  const workerd = await spawnWorkerd({
    listen: { host: address, port },
    host,
    dataDirectory,
    hasSharedStore: Boolean(store),
    heapMiB: heapMiB(config.memoryBudget),
    log(line) {
      metrics.count(line);
      process.stdout.write(`${line}\n`);
    },
  });

  let current = config;
  function reload(): void {
    const next = readServeSettings(sources);
    checkReload(config, next.config, current);
    current = next.config;
    const isStillDemo = next.config.origins.length === 0;
    const nextSettings = { ...next.settings, ...(isStillDemo && demo) };
    host.update({ settings: nextSettings, isOpenToLocal: next.isOpenToLocal, isDemo: isStillDemo });
  }

  adopt({ workerd, host, drainSeconds, reload });
  await once(workerd, "listening");
  console.log(
    banner({ url: `http://${authority({ host: name, port })}`, config, isDemo, hasInspector, dataDirectory }),
  );
}

function logConnection(problem: string | undefined): void {
  log(problem ? "storage_disconnected" : "storage_connected", { detail: problem });
}

/** Listens for a moment, since Node says why it cannot and workerd only aborts. Port 0 gives a free one. */
async function findPort(host: string, port: number): Promise<AddressInfo> {
  if (!host) throw new UsageError("--host needs an address, such as 127.0.0.1.");
  const probe = createServer();
  try {
    // Node may take localhost for ::1, which a client that names 127.0.0.1 cannot reach.
    await once(probe.listen(port, host === "localhost" ? "127.0.0.1" : host), "listening");
    return probe.address() as AddressInfo;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE") throw new UsageError(`Port ${port} is in use. Choose another with --port.`);
    throw new UsageError(`Cannot listen on ${host}, port ${port} (${code}). Check --host and --port.`);
  } finally {
    await new Promise((closed) => probe.close(closed));
  }
}
