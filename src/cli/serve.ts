import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type Config, readConfig } from "../config/index.ts";
import { readFlag } from "../config/values.ts";
import { banner } from "./banner.ts";
import { BUNDLE } from "./bundle.ts";
import { claimDataDirectory } from "./data-directory.ts";
import { startDemoOrigin } from "./demo/origin.ts";
import { exitWhenAsked } from "./exit-when-asked.ts";
import { readFlags, readInteger, readOriginUrl } from "./flags.ts";
import { type LocalSettings, readLocalSettings } from "./local-settings.ts";
import { startWorker } from "./start-worker.ts";
import { UsageError } from "./usage-error.ts";

export const SERVE_HELP = `Usage: harmony-edge serve [flags]

Runs the proxy in workerd, with no Cloudflare account.

  --origin URL     A vLLM server; repeat it for a pool. Overrides ORIGINS. With neither, a scripted demo starts
  --port N         The port to listen on (8787)
  --host H         The address to listen on (127.0.0.1). Any but loopback needs API_KEYS or ALLOW_ANONYMOUS=true
  --data-dir DIR   Where reasoning and stored responses are kept (.harmony-edge)

Settings, such as ORIGIN_API_KEY and API_KEYS, come from the environment or from a file named .dev.vars.`;

const FLAGS = {
  origin: { type: "string", multiple: true },
  port: { type: "string", default: "8787" },
  host: { type: "string", default: "127.0.0.1" },
  "data-dir": { type: "string", default: ".harmony-edge" },
} as const;

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

/** `harmony-edge serve`: runs the Worker until a signal ends the process. */
export async function serve(args: string[]): Promise<void> {
  exitWhenAsked();
  const flags = readFlags(args, FLAGS);
  const host = flags.host.replace(/[[\]\s]/g, "").toLowerCase();
  const settings: LocalSettings = { ALLOW_ANONYMOUS: String(LOOPBACK.test(host)), ...readLocalSettings() };
  const listed = flags.origin?.flatMap((text) => text.match(/[^\s,]+/g) ?? [text]);
  if (listed) settings.ORIGINS = listed.map(readOriginUrl).join(" ");
  const config = readConfig(settings);
  const hasInspector = readFlag(settings, "INSPECTOR", true);
  checkServable(config);

  const port = await findPort(host, readInteger("port", flags.port, [0, 65535]));
  const isDemo = config.origins.length === 0;
  if (isDemo) settings.ORIGINS = (await startDemoOrigin()).url;
  const dataDirectory = config.storage && claimDataDirectory(flags["data-dir"], port);
  const { url } = await startWorker({ bundle: BUNDLE, settings, host, port, dataDirectory, log: console.log });
  console.log(banner({ url, config, isDemo, hasInspector, dataDirectory }));
}

function checkServable({ keys, allowAnonymous, origins }: Config): void {
  if (!keys.length && !allowAnonymous) {
    throw new UsageError("Set API_KEYS to the keys that clients must send, or ALLOW_ANONYMOUS=true to let anyone in.");
  }
  if (origins.some(({ binding }) => binding)) {
    throw new UsageError("ORIGINS names a binding, which only a deployed Worker has. Give a URL with --origin.");
  }
}

/** Listens for a moment, since Node says why it cannot and workerd only aborts. Port 0 gives a free one. */
async function findPort(host: string, port: number): Promise<number> {
  if (!host) throw new UsageError("--host needs an address, such as 127.0.0.1.");
  const probe = createServer();
  try {
    await once(probe.listen(port, host), "listening");
    return (probe.address() as AddressInfo).port;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE") throw new UsageError(`Port ${port} is in use. Choose another with --port.`);
    throw new UsageError(`Cannot listen on ${host}, port ${port} (${code}). Check --host and --port.`);
  } finally {
    await new Promise((closed) => probe.close(closed));
  }
}
