// The parts of the check that play lists of cases, and that old releases of vLLM can run too.
import { chatCases } from "./chat-cases.mjs";
import { THINKING_WRITER } from "./families.mjs";
import { playableCases } from "./playable-cases.mjs";
import { referenceCases } from "./reference-cases.mjs";
import { scoreChatRoute, scoreProxy, withStrictTools } from "./score.mjs";
import { ENGINE_DIES, ESCAPING, GRAMMARS, LIMITS, REFUSALS } from "./server-cases.mjs";
import { THINKING } from "./start-vllm.mjs";

const BOTH_MODES = { streamed: true, whole: false };

function gptOssRows() {
  const harmony = playableCases("harmony");
  return {
    "Harmony cases: vLLM's chat route": { cases: harmony, isAlone: true },
    "Harmony cases: vLLM's chat route, strict tools": { cases: harmony.map(withStrictTools), isAlone: true },
    "Harmony cases: the proxy": { cases: harmony },
    Edges: { cases: [...playableCases("edges"), ...REFUSALS] },
    Recovery: { cases: playableCases("recovery") },
    Prompts: { cases: playableCases("prompts") },
    "Tool schemas against openai-harmony": { cases: referenceCases() },
    Escaping: { cases: ESCAPING },
    "Token limits": { cases: LIMITS },
    Grammars: { cases: GRAMMARS },
    "The engine dies": { cases: [ENGINE_DIES], modes: { whole: false } },
  };
}

/** Gives a score for each row and mode. Those of vLLM alone are for comparison, and cannot fail the check. */
async function scoreRows(rig, rows, { only, verbose }) {
  const scores = {};
  for (const [name, { cases, isAlone, modes = BOTH_MODES }] of Object.entries(rows)) {
    const chosen = cases.filter(({ id }) => id.includes(only));
    for (const [mode, stream] of chosen.length ? Object.entries(modes) : []) {
      const score = await (isAlone ? scoreChatRoute(rig, chosen, stream, verbose) : scoreProxy(rig, chosen, stream));
      scores[`${name}, ${mode}`] = { ...score, isAlone };
    }
  }
  return scores;
}

/** Parts as run.mjs takes them. */
export const CASE_PARTS = {
  "gpt-oss": { flags: () => undefined, run: (rig, options) => scoreRows(rig, gptOssRows(), options) },
  "chat-route": {
    flags: () => THINKING,
    writer: THINKING_WRITER,
    env: { MODELS: JSON.stringify({ [THINKING[0]]: { route: "chat" } }) },
    run: (rig, options) => scoreRows(rig, { "Follow-ups": { cases: chatCases(rig.version) } }, options),
  },
};
