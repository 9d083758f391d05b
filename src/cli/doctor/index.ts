import { findModel } from "../../origin/find-model.ts";
import { checkServer } from "./check-server.ts";
import { endpointOf, examine, type Run, skip } from "./examine.ts";
import { type DoctorOptions, readDoctorOptions } from "./options.ts";
import { saveRuns } from "./saved-runs.ts";
import type { Target } from "./targets.ts";
import { formatVerdict, formatVerdicts } from "./verdict.ts";

/** `harmony-edge doctor`: checks each server, measures it with and without the proxy, and passes or fails it. */
export async function doctor(args: string[]): Promise<void> {
  const options = readDoctorOptions(args);
  const { json, save } = options;
  function show(text: string): void {
    if (!json) console.log(`${text}\n`);
  }
  for (const name of options.bindings) console.error(`Skipping the binding ${name}, which only a deployed Worker has.`);

  const servers = await Promise.all(
    options.targets.map(async (target) => {
      const wanted = { name: options.modelName, settings: options.config.models, among: target.models };
      return { target, server: await checkServer(endpointOf(target, options), wanted) };
    }),
  );
  // If none serves the model, each fails its check and says what it does serve.
  const maySkip = servers.some(({ server }) => !server.isForOtherModels);
  const runs: Run[] = [];
  // One at a time, since origins may share a machine and would then slow each other.
  for (const { target, server } of servers) {
    show(`Checking ${target.url}`);
    const isSkipped = maySkip && server.isForOtherModels && !servedBefore(target, options);
    const run = isSkipped ? skip(target, options) : await examine(target, server, options, show);
    if (servers.length > 1) show(formatVerdict(run.verdict));
    runs.push(run);
  }

  const only = runs.length === 1 ? runs[0] : undefined;
  const hasFailed = runs.some(({ verdict }) => verdict.status === "fail");
  const printed = JSON.stringify(only ?? runs, null, 2);
  if (json) console.log(printed);
  // Otherwise a second try would be compared with the failure, and pass.
  if (save && hasFailed && options.savesOverCompared) console.error(`This run failed, so ${save} is left as it was.`);
  else if (save) saveRuns(save, printed);
  (json ? console.error : console.log)(only ? formatVerdict(only.verdict) : formatVerdicts(runs));
  process.exitCode = hasFailed ? 1 : 0;
}

/** An origin that has lost `--model` since the saved run has got worse, and must not be skipped for it. */
function servedBefore({ url }: Target, { saved, modelName = "", config }: DoctorOptions): boolean {
  const served = saved.flatMap(({ origin, model }) => (origin === url && model ? model : []));
  const found = findModel(modelName.trim(), served, config.models);
  return Boolean(found && !found.standsInFor);
}
