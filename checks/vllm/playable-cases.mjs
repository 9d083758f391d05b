// The gpt-oss cases of test/cases that a real server can act out.
import { importSource } from "../../scripts/import-source.mjs";

const { loadCases } = await importSource("test/support/cases.ts");

// These have the model break its grammar, which a real grammar does not allow.
const IMPOSSIBLE = new Set(["arguments-stay-wrong", "strict-arguments-stay-wrong"]);
const ANY_ANSWER = { output: "<|channel|>final<|message|>{}<|return|>", forced: "{}" };

/** The relay can cut a stream once. Other faults are error bodies that a script made up, not vLLM. */
function isPlayable({ id, origin, fault, request }) {
  if (origin || IMPOSSIBLE.has(id) || request.model === "short-context") return false;
  return !fault || (["reset", "end"].includes(fault.kind) && !fault.always);
}

/**
 * The playable cases of one file, such as `harmony`. The model writes `output`, with `⟦…⟧` spelled in ordinary tokens.
 * Asked again, it writes one of `followUps`, or `forced` under a grammar. judge.mjs reads `expect`.
 */
export function playableCases(name) {
  return loadCases(name)
    .filter(isPlayable)
    .map(({ then, ...script }) => ({ ...(script.output === undefined && ANY_ANSWER), ...script, followUps: then }));
}
