// Checks the proxy on real vLLM servers, and scores vLLM's own chat route beside it. See docs/evidence.md.
//   node checks/vllm/run.mjs [--version X]... [--only PART_OF_AN_ID] [--verbose]
import { parseArgs } from "node:util";
import { chatCases } from "./chat-cases.mjs";
import { playableCases } from "./playable-cases.mjs";
import { referenceCases } from "./reference-cases.mjs";
import { scoreChatRoute, scoreProxy, withStrictTools } from "./score.mjs";
import { ENGINE_DIES, ESCAPING, GRAMMARS, LIMITS, REFUSALS } from "./server-cases.mjs";
import { startRig, VERSIONS } from "./start-rig.mjs";
import { THINKING } from "./start-vllm.mjs";

const { values: options } = parseArgs({
  options: {
    version: { type: "string", multiple: true, default: VERSIONS },
    only: { type: "string", default: "" },
    verbose: { type: "boolean", default: false },
  },
});

const chosen = (cases) => cases.filter(({ id }) => id.includes(options.only));

function describe({ right, prevented, total }) {
  return prevented ? `${right}/${total}, ${prevented} prevented` : `${right}/${total}`;
}

/** Plays everything on one release, prints its table, and returns the proxy's scores. */
async function check(version) {
  let rig = await startRig(version);
  const table = {};
  const proxyScores = [];
  async function addRow(name, score, modes = { streamed: true, whole: false }) {
    table[name] = {};
    for (const [mode, stream] of Object.entries(modes)) table[name][mode] = describe(await score(stream));
  }
  const alone = (cases) => (stream) => scoreChatRoute(rig, chosen(cases), stream, options.verbose);
  const proxied = (cases) => async (stream) => {
    proxyScores.push(await scoreProxy(rig, chosen(cases), stream));
    return proxyScores.at(-1);
  };

  const harmony = playableCases("harmony");
  await addRow("Harmony cases: vLLM's chat route", alone(harmony));
  await addRow("Harmony cases: vLLM's chat route, strict tools", alone(harmony.map(withStrictTools)));
  await addRow("Harmony cases: the proxy", proxied(harmony));
  await addRow("Edges", proxied([...playableCases("edges"), ...REFUSALS]));
  await addRow("Recovery", proxied(playableCases("recovery")));
  await addRow("Prompts", proxied(playableCases("prompts")));
  await addRow("Tool schemas against openai-harmony", proxied(referenceCases()));
  await addRow("Escaping", proxied(ESCAPING));
  await addRow("Token limits", proxied(LIMITS));
  await addRow("Grammars", proxied(GRAMMARS));
  await addRow("The engine dies", proxied([ENGINE_DIES]), { whole: false });
  rig.stop();

  rig = await startRig(version, THINKING);
  await addRow("The chat route", proxied(chatCases(version)));
  rig.stop();

  console.log(`\nvLLM ${version}`);
  console.table(table);
  return proxyScores;
}

const scores = [];
for (const version of options.version) scores.push(...(await check(version)));
if (scores.every(({ total }) => total === 0)) throw new Error(`No case's id contains "${options.only}".`);
process.exit(scores.every(({ right, total }) => right === total) ? 0 : 1);
