// A call that fits its schema may still be what a server's parser made of another. The model is asked for it once.
import { textsIn } from "../json/json-text.ts";
import type { FollowOn } from "../turn/plan.ts";
import { argumentsFault } from "./fault.ts";
import type { CheckedCall, Review } from "./review-call.ts";

export type Parser = NonNullable<FollowOn["serverParser"]>;

/** Makes a fault of a valid call, if a key or a value shows that the parser slipped. */
export function doubted(call: CheckedCall, parser: Parser): Review | undefined {
  if (!textsIn(call.arguments).some((text) => parser.slipIn(text))) return undefined;
  return { fault: argumentsFault(call.name, "have some of the call's own markup in a value."), fallback: call };
}

/** Whether the start of some arguments has a value that `doubted` will find fault with. */
export function beginsMisread(begun: string, parser: Parser): boolean {
  // Only each value's start is looked at. Were `{"a":"x<|"|> y"}` cut after its marker, that would seem to end the value,
  // so a letter is put after the cut.
  return begun.split(/[:,[]"/).some((value) => parser.slipIn(`${value.slice(0, 64).replaceAll('\\"', '"')}x`));
}

/**
 * Which to deliver of a doubted call and the same call asked for again. The second counts if it is the first with the
 * markup left out. If it says something else it is only another sample, and is better only than a swallowed call.
 */
export function betterOf(first: CheckedCall, again: CheckedCall, parser: Parser): CheckedCall {
  const [written, rewritten] = [textsIn(first.arguments), textsIn(again.arguments)];
  const swallowsCall = (texts: string[]): boolean => texts.some((text) => parser.slipIn(text) === "swallowed-call");
  const isCleared = rewritten.every((text) => written.some((whole) => whole.includes(text)));
  return isCleared || (swallowsCall(written) && !swallowsCall(rewritten)) ? again : first;
}
