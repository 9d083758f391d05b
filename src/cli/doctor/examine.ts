import { type Change, changeSince } from "./change.ts";
import { checkModel } from "./check-model.ts";
import { checkAddress, checkOpenRoute, type Model, type ServerCheck } from "./check-server.ts";
import { type Comparison, compare } from "./compare.ts";
import { Endpoint } from "./endpoint.ts";
import { type Finding, hasFailure } from "./finding.ts";
import { hideSecrets, type Measured } from "./hide-secrets.ts";
import type { DoctorOptions } from "./options.ts";
import { formatProfile, readProfile } from "./profile.ts";
import { formatChange, formatComparison, formatFindings } from "./report.ts";
import { runTrials } from "./run-trials.ts";
import { FORMAT_VERSION, savedRunFor } from "./saved-runs.ts";
import type { Target } from "./targets.ts";
import { type Verdict, verdictOf } from "./verdict.ts";
import { withProxy } from "./with-proxy.ts";

/** What `--json` prints of one origin. */
export interface Run extends Measured {
  version: typeof FORMAT_VERSION;
  origin: string;
  model?: Model;
  plan: DoctorOptions["plan"];
  checks: Finding[];
  comparison?: Comparison;
  /** Since the run that `--compare` names. */
  change?: Change;
  verdict: Verdict;
}

export function endpointOf({ url, headers }: Target, { timeoutMs }: DoctorOptions): Endpoint {
  return new Endpoint(url, headers, timeoutMs, headers);
}

/** Goes on from an origin's list of models: checks it, measures it and judges it. Each part is shown once it is known. */
export async function examine(
  target: Target,
  { model, findings }: ServerCheck,
  options: DoctorOptions,
  show: (text: string) => void,
): Promise<Run> {
  const { url, headers } = target;
  const { plan } = options;
  const origin = endpointOf(target, options);
  const checks = [checkAddress(url), ...findings];
  if (model && headers.authorization) {
    checks.push(await checkOpenRoute(new Endpoint(url, {}, options.timeoutMs, headers)));
  }
  if (model) checks.push(...(await checkModel(origin, model)));
  show(formatFindings(checks));

  let measured: Measured = { trials: [] };
  if (model && !hasFailure(checks)) {
    measured = await withProxy(target, model, options, async (proxy, log) => {
      const profile = await readProfile(proxy, model.id);
      show(formatProfile(profile, model.id, origin));
      return {
        profile,
        trials: plan.runs ? await runTrials({ origin, proxy }, { ...plan, model: model.id }, log) : [],
      };
    });
  }
  const { profile, trials } = hideSecrets(measured, headers);
  const comparison = trials.length ? compare(trials) : undefined;
  if (comparison) show(formatComparison(comparison));

  const run = { version: FORMAT_VERSION, origin: url, model, profile, plan, checks, comparison, trials } as const;
  const saved = savedRunFor(options.saved, run);
  const change = saved && changeSince(saved, run);
  if (change) show(formatChange(change));
  return { ...run, change, verdict: verdictOf({ ...run, change }, options.atLeast) };
}

/** The run of an origin that does not serve `--model`. */
export function skip({ url }: Target, { plan, modelName }: DoctorOptions): Run {
  const verdict: Verdict = { status: "skipped", reasons: [`It does not serve ${modelName}.`] };
  return { version: FORMAT_VERSION, origin: url, plan, checks: [], trials: [], verdict };
}
