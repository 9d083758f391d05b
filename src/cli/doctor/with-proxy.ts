import { once } from "node:events";
import { newId } from "../../turn/id.ts";
import type { LocalSettings } from "../local-settings.ts";
import { startHost } from "../service/host.ts";
import { heapMiB } from "../service/memory-limits.ts";
import { Metrics } from "../service/metrics.ts";
import { spawnWorkerd } from "../service/workerd.ts";
import { UsageError } from "../usage-error.ts";
import type { Model } from "./check-server.ts";
import { Endpoint } from "./endpoint.ts";
import type { DoctorOptions } from "./options.ts";
import type { Target } from "./targets.ts";
import { TurnLog } from "./turn-log.ts";

/**
 * Settings that are meant for clients' traffic. With them the doctor would measure a proxy that mends nothing, leave
 * its trials in the operator's store, or be refused for its pace.
 */
const LEFT_OUT = ["OBSERVE", "OBSERVE_KEYS", "CAPTURE_SECONDS", "STORAGE_URL", "RATE_LIMIT_PER_MINUTE"];

/** The user's settings, for a Worker that serves this one model at this one origin. */
export function workerSettings(
  settings: LocalSettings,
  { url, headers }: Target,
  { id, isHarmony: _, ...setting }: Model,
): LocalSettings {
  return {
    ...Object.fromEntries(Object.entries(settings).filter(([name]) => !LEFT_OUT.includes(name))),
    // The headers hold the key, if this origin has one.
    ORIGINS: JSON.stringify([{ url, apiKey: "", headers }]),
    // The user's aliases are left out, or the two arms might reach different models.
    MODELS: JSON.stringify({ [id]: setting }),
  };
}

/** Runs the Worker as `serve` does, in front of the origin, for as long as it is used. */
export async function withProxy<Result>(
  target: Target,
  model: Model,
  options: DoctorOptions,
  use: (proxy: Endpoint, log: TurnLog) => Promise<Result>,
): Promise<Result> {
  const key = newId("doctor-");
  const settings = { ...workerSettings(options.settings, target, model), API_KEYS: key };
  const host = await startHost({ settings, isOpenToLocal: false, isDemo: false }, new Metrics(), async () => []);
  const log = new TurnLog();
  const workerd = await spawnWorkerd({
    listen: { host: "127.0.0.1", port: 0 },
    host,
    dataDirectory: undefined,
    heapMiB: heapMiB(options.config.memoryBudget),
    log: (line) => log.add(line),
  });
  try {
    const [port] = await Promise.race([once(workerd, "listening"), once(workerd, "exit").then(() => [])]);
    if (!port) throw new UsageError("workerd could not start. `harmony-edge serve` shows why.");
    // The proxy passes an origin's errors on, so the origin's key is hidden in what it says too.
    const headers = { authorization: `Bearer ${key}` };
    return await use(new Endpoint(`http://127.0.0.1:${port}`, headers, options.timeoutMs, target.headers), log);
  } finally {
    workerd.kill("SIGKILL");
  }
}
