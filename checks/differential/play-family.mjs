// Plays a family's cases on the server alone, and through a cold proxy and a warm one.
import { differenceOf, excessOf } from "./judge.mjs";
import { makeCase } from "./make-case.mjs";
import { Player } from "./player.mjs";
import { startFreshProxy, VERSION } from "./servers.mjs";

/**
 * Starting a proxy costs far more than a turn. So a fresh one gets this many turns at once, each for another name of the
 * model, and each is the first that it sees for that name.
 */
const TURNS_AT_ONCE = 24;
/** Kinds from which a proxy might learn something of a server. */
const WARM_UP = ["plain", "thinking-off", "named-call", "json-answer", "plain"];
const WARM_UP_INDEX = 1_000_000;

export const aliasesOf = ({ model }) => Array.from({ length: TURNS_AT_ONCE }, (_, at) => `copy-${at}/${model}`);

function judged(each, family, alone, proxied) {
  const arms = Object.entries(proxied).map(([name, reply]) => {
    const difference = differenceOf(reply, each);
    return { name, reply, difference, fault: difference ?? excessOf(reply, each, family) };
  });
  const aloneFault = differenceOf(alone, each);
  const isRightAlone = aloneFault === undefined;
  return {
    each,
    family,
    arms,
    aloneFault,
    isRightAlone,
    isPrevented: alone.isPrevented,
    isHarmed: isRightAlone && arms.some(({ fault }) => fault),
    isMended: !isRightAlone && !alone.isPrevented && arms.every(({ difference }) => !difference),
  };
}

async function playBatch({ family, player, vllm, warm, cli }, cases) {
  const aliases = aliasesOf(family);
  const starting = startFreshProxy(cli, vllm.url, `${family.name}-cold`);
  const [cold, ...alone] = await Promise.all([
    starting,
    ...cases.map((each) => player.play(each, vllm.url, family.model)),
  ]);
  async function playThrough(each, at) {
    // The model could not have written this turn, so there is none to compare.
    if (alone[at].isPrevented) return judged(each, family, alone[at], {});
    return judged(each, family, alone[at], {
      cold: await player.play(each, cold.url, aliases[at]),
      warm: await player.play(each, warm.url, family.model),
    });
  }
  return Promise.all(cases.map(playThrough)).finally(cold.stop);
}

/** Yields each case's result. */
export async function* playFamily({ family, cases, flags }, { frontEnd, cli, seed }) {
  const player = new Player(family);
  const vllm = await frontEnd.start(VERSION, await player.listen(), flags, `differential-${family.name}`);
  const warm = await startFreshProxy(cli, vllm.url, `${family.name}-warm`);
  try {
    for (const [at, kind] of WARM_UP.entries()) {
      await player.play(makeCase(seed, family, WARM_UP_INDEX + at, kind), warm.url, family.model);
    }
    for (let at = 0; at < cases.length; at += TURNS_AT_ONCE) {
      const results = await playBatch({ family, player, vllm, warm, cli }, cases.slice(at, at + TURNS_AT_ONCE));
      // A dead server is wrong about every turn, and so could be harmed in none.
      if (!(await fetch(`${vllm.url}/health`)).ok) throw new Error(`vLLM has died under ${family.name}.`);
      yield* results;
    }
  } finally {
    warm.stop();
    vllm.stop();
  }
}
