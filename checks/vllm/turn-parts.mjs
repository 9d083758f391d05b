// The parts of the check that play whole turns of each family, on the newest release of vLLM.
import { loadGenerator } from "./checks/bench-serve.mjs";
import { breaks } from "./checks/breaks.mjs";
import { followUps, forcedAnswer, forcedTurns } from "./checks/follow-ups.mjs";
import { chatIntervals, rawIntervals } from "./checks/intervals.mjs";
import { knowsFormat } from "./checks/known-format.mjs";
import { logprobs } from "./checks/logprobs.mjs";
import { harmsNoTurn, servesTools } from "./checks/parsers.mjs";
import { FAMILIES, HARMONY_WRITER, servingFlags, writerOf } from "./families.mjs";
import { install } from "./install.mjs";
import { NAMELESS_FAMILIES } from "./nameless-families.mjs";
import { Prevented } from "./play-turn.mjs";
import { BARE_GPT_OSS } from "./start-vllm.mjs";

// A group gives pairs of a name and a check. A check takes the rig, throws if it fails, and may return a note.
const RESCUES = { followUps, rawIntervals, breaks, logprobs };
const CHECKS = {
  both: { harmsNoTurn, chatIntervals, ...RESCUES },
  tools: { followUps, forcedTurns },
  none: { servesTools, forcedAnswer, ...RESCUES },
};

const PLAYED_FAMILIES = ["hermes", "qwen3.5", "glm", "deepseek-v4", "kimi-k2", "magistral"];

/** Runs the checks whose names contain `only`, prints what they say, and gives the score of each group. */
async function runChecks(rig, writer, groups, { only }) {
  const scores = {};
  for (const [group, checks] of Object.entries(groups)) {
    for (const [name, check] of checks()) {
      const id = `${rig.name}: ${group}: ${name}`;
      if (!id.includes(only)) continue;
      scores[group] ??= { right: 0, prevented: 0, total: 0 };
      scores[group].total++;
      try {
        const note = await check({ ...rig, writer });
        scores[group].right++;
        if (note) console.log(`  ${id}: ${note.slice(0, 300)}`);
      } catch (error) {
        if (error instanceof Prevented) scores[group].prevented++;
        console.log(`${error instanceof Prevented ? "  prevented:" : "FAIL"} ${id}: ${error.message.slice(0, 4000)}`);
      }
    }
  }
  return scores;
}

function part(flags, writer, groups) {
  return { flags, writer, needsNewest: true, run: (rig, options) => runChecks(rig, writer, groups, options) };
}

function familyPart(family, parsers) {
  return part(
    async (version) => servingFlags(await install(version), family, parsers),
    writerOf(FAMILIES[family]),
    CHECKS[parsers],
  );
}

function namelessPart(family) {
  return part(
    async (version) => servingFlags(await install(version), family, "none", NAMELESS_FAMILIES),
    writerOf(NAMELESS_FAMILIES[family]),
    { knowsFormat, ...CHECKS.none },
  );
}

/** Parts as run.mjs takes them. */
export const TURN_PARTS = {
  ...Object.fromEntries(PLAYED_FAMILIES.map((family) => [family, familyPart(family, "both")])),
  "hermes-tool-parser": familyPart("hermes", "tools"),
  "hermes-no-parsers": familyPart("hermes", "none"),
  "qwen3.5-no-parsers": familyPart("qwen3.5", "none"),
  ...Object.fromEntries(Object.keys(NAMELESS_FAMILIES).map((family) => [family, namelessPart(family)])),
  "gpt-oss-no-parsers": part(() => BARE_GPT_OSS, HARMONY_WRITER, { servesTools, ...RESCUES, loadGenerator }),
};
