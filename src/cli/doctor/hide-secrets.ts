import { redactor } from "../../origin/redact.ts";
import type { Outcome, Trial } from "./run-trials.ts";

export interface Measured {
  profile?: unknown;
  trials: Trial[];
}

/**
 * Hides the origin's key and headers wherever the server's own words are kept whole, since a saved run gets committed.
 * The doctor's words are left alone: a header whose value is `array` must not rename that task.
 */
export function hideSecrets({ profile, trials }: Measured, headers: Record<string, string>): Measured {
  const redact = redactor(headers);
  function hideIn<Value>(value: Value): Value {
    return JSON.parse(JSON.stringify(value), (_, part: unknown) => (typeof part === "string" ? redact(part) : part));
  }
  function hideInTurn(turn: Outcome): Outcome {
    const { content, reasoning, calls, finish } = turn;
    return { ...turn, ...hideIn({ content, reasoning, calls, finish }) };
  }
  return {
    ...hideIn({ profile }),
    trials: trials.map((trial) => ({ ...trial, origin: hideInTurn(trial.origin), proxy: hideInTurn(trial.proxy) })),
  };
}
