import type { Step } from "./events.ts";

/**
 * The steps that share each event under vLLM's `stream_interval`: the first token goes out alone, then so many at a
 * time, and whatever is left with the last. A step of no tokens, such as the one that gives the role, stays alone.
 */
export function groupSteps<Each extends Step>(steps: Each[], interval: number): Each[][] {
  const first = steps.findIndex(({ tokens }) => tokens !== 0);
  const groups = steps.slice(0, first + 1).map((step) => [step]);
  for (let at = first + 1; at < steps.length; at += interval) groups.push(steps.slice(at, at + interval));
  return groups;
}

/** Several steps as one event has them. */
export function joinSteps(steps: Step[]): Step {
  return steps.reduce((all, step) => ({
    delta: step.delta && joinDeltas(all.delta ?? {}, step.delta),
    text: step.delta ? undefined : `${all.text}${step.text}`,
    token_ids: step.token_ids && [...(all.token_ids ?? []), ...step.token_ids],
    tokens: (all.tokens ?? 1) + (step.tokens ?? 1),
  }));
}

interface CallPart {
  index: number;
  function: { arguments: string };
}

function joinDeltas(first: Record<string, unknown>, second: Record<string, unknown>): Record<string, unknown> {
  const joined = { ...first };
  for (const [field, value] of Object.entries(second)) {
    joined[field] = Array.isArray(value)
      ? value.reduce(withCallPart, first[field] ?? [])
      : `${first[field] ?? ""}${value}`;
  }
  return joined;
}

function withCallPart(calls: CallPart[], part: CallPart): CallPart[] {
  const last = calls.at(-1);
  if (last?.index !== part.index) return [...calls, part];
  const text = last.function.arguments + part.function.arguments;
  return [...calls.slice(0, -1), { ...last, function: { ...last.function, arguments: text } }];
}
