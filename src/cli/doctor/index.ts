import { once } from "node:events";
import { newId } from "../../turn/id.ts";
import { startHost } from "../service/host.ts";
import { heapMiB } from "../service/memory-limits.ts";
import { Metrics } from "../service/metrics.ts";
import { spawnWorkerd } from "../service/workerd.ts";
import { UsageError } from "../usage-error.ts";
import { checkModel } from "./check-model.ts";
import { checkAddress, checkOpenRoute, checkServer, type Model } from "./check-server.ts";
import { compare } from "./compare.ts";
import { Endpoint } from "./endpoint.ts";
import { hasFailure } from "./finding.ts";
import { type DoctorOptions, readDoctorOptions } from "./options.ts";
import { formatProfile, readProfile } from "./profile.ts";
import { formatComparison, formatFindings } from "./report.ts";
import { runTrials, type Trial } from "./run-trials.ts";
import { TurnLog } from "./turn-log.ts";

/** Of what `--json` prints. */
const FORMAT_VERSION = 2;

/** `harmony-edge doctor`: checks a server, then measures it with and without the proxy. */
export async function doctor(args: string[]): Promise<void> {
  const options = readDoctorOptions(args);
  const { url, plan, json } = options;
  const origin = endpointAt(url, options.headers, options);

  const server = await checkServer(origin, { name: options.modelName, settings: options.config.models });
  const { model } = server;
  const checks = [checkAddress(url), ...server.findings];
  if (model && options.headers.authorization) checks.push(await checkOpenRoute(endpointAt(url, {}, options)));
  if (model) checks.push(...(await checkModel(origin, model)));
  if (!json) console.log(`Checking ${url}\n\n${formatFindings(checks)}\n`);
  process.exitCode = hasFailure(checks) ? 1 : 0;

  let profile: unknown;
  let trials: Trial[] = [];
  if (model && !hasFailure(checks)) {
    await withProxy(model, options, async (proxy, log) => {
      profile = await readProfile(proxy, model.id);
      if (!json) console.log(`${formatProfile(profile, model.id, origin)}\n`);
      if (plan.runs) trials = await runTrials({ origin, proxy }, { ...plan, model: model.id }, log);
    });
  }
  const comparison = trials.length ? compare(trials) : undefined;
  const everything = { version: FORMAT_VERSION, origin: url, model, profile, plan, checks, comparison, trials };
  if (json) console.log(JSON.stringify(everything, null, 2));
  else if (comparison) console.log(formatComparison(comparison));
}

/** The proxy passes an origin's errors on, so the origin's key is hidden in what either of them says. */
function endpointAt(url: string, headers: Record<string, string>, options: DoctorOptions): Endpoint {
  return new Endpoint(url, headers, options.timeoutMs, options.headers);
}

/** Runs the Worker as `serve` does, in front of the origin, for as long as it is used. */
async function withProxy(
  { id, isHarmony: _, ...setting }: Model,
  options: DoctorOptions,
  use: (proxy: Endpoint, log: TurnLog) => Promise<void>,
): Promise<void> {
  const key = newId("doctor-");
  // The user's aliases are left out, or the two arms might reach different models.
  const settings = {
    ...options.settings,
    API_KEYS: key,
    MODELS: JSON.stringify({ [id]: setting }),
  };
  const host = await startHost({ settings, isOpenToLocal: false, isDemo: false }, new Metrics(), async () => []);
  const log = new TurnLog();
  const setup = {
    host,
    dataDirectory: undefined,
    heapMiB: heapMiB(options.config.memoryBudget),
    log: (line: string) => log.add(line),
  };
  const workerd = await spawnWorkerd({ ...setup, listen: { host: "127.0.0.1", port: 0 } });
  try {
    const [port] = await Promise.race([once(workerd, "listening"), once(workerd, "exit").then(() => [])]);
    if (!port) throw new UsageError("workerd could not start. `harmony-edge serve` shows why.");
    await use(endpointAt(`http://127.0.0.1:${port}`, { authorization: `Bearer ${key}` }, options), log);
  } finally {
    workerd.kill("SIGKILL");
  }
}
