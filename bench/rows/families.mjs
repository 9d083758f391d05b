import { importSource } from "../../scripts/import-source.mjs";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, median } from "../rounds.mjs";
import { checked, generate, repeat, withCpu } from "../stage.mjs";
import { VLLM, warmUp } from "../start-arms.mjs";
import { startOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { answerOf, callOf, TOOL_NAME, toolsOf } from "../workload.mjs";
import { MAX_GROWTH, STREAMED_CALLS } from "./growth.mjs";
import { MAX_OF_PARSING, measureLarge } from "./large-request.mjs";

const { FORMATS } = await importSource("src/families/index.ts");
const { writeCalls } = await importSource("src/markup/write-calls.ts");

const SMALL_TOKENS = 500;
/** A short look at each format is noisy. So the few that seem dearest are measured again, this many times as long. */
const DEAREST = 4;
const CLOSER = 5;

/** The large request and ten times the reply, for each format of the chat route that has a syntax for calls. */
export async function families({ parseOnly, dist }, rounds) {
  const formats = FORMATS.filter(({ calls }) => calls.length);
  const models = formats.map((_, at) => `model-${at}`);
  const origin = await startOrigin(generate, 0, { ...VLLM, models });
  const entries = formats.map(({ name }, at) => [models[at], { format: name }]);
  const server = await startServe(dist, { ORIGINS: origin.url, MODELS: JSON.stringify(Object.fromEntries(entries)) });
  const arms = formats.map((format, at) => {
    const [small, large] = [1, 10].map((size) => scenesOf(format, size * SMALL_TOKENS));
    return { ...server, name: format.name, api: APIS.chat, model: models[at], isIntervalIgnored: true, small, large };
  });
  await warmUp(arms.slice(0, 1));
  await measureLarge(arms[0], 20);

  async function row(name, limit, ratioOf) {
    const looks = await interleave(arms, 1, async (arm) => ({ ratio: await ratioOf(arm, 1) }));
    const ranked = ranking(looks);
    const dearest = ranked.slice(0, DEAREST).map(({ arm }) => arm);
    const [worst] = ranking(await interleave(dearest, rounds, async (arm) => ({ ratio: await ratioOf(arm, CLOSER) })));
    return [
      name,
      against(limit, median(ranked.map(({ ratio }) => ratio))),
      against(limit, worst.ratio),
      worst.arm.name,
    ];
  }
  const parsing = await interleave([parseOnly], rounds, (arm) => measureLarge(arm, 20, true));
  const ofParsing = async (arm, times) => (await measureLarge(arm, 4 * times)).ms / parsing.get(parseOnly).ms;
  const growthOf = async (arm, times) => (await cpuOf(arm, arm.large, times)) / (await cpuOf(arm, arm.small, times));
  const rows = [
    await row("500 KB request, of parsing", MAX_OF_PARSING, ofParsing),
    await row(`Text, and a call, ${SMALL_TOKENS} to ${10 * SMALL_TOKENS} tokens`, MAX_GROWTH, growthOf),
  ];
  await Promise.all([server.close(), origin.close()]);
  printTable(
    `Each of ${arms.length} formats, on Chat`,
    ["", "median of short looks", "dearest, measured again", ""],
    rows,
  );
}

function ranking(figures) {
  return [...figures].map(([arm, { ratio }]) => ({ arm, ratio })).sort((a, b) => b.ratio - a.ratio);
}

async function cpuOf(arm, scenes, times) {
  const { result, cpuMs } = await withCpu(arm, () => Promise.all(scenes.map((scene) => repeat(times, arm, scene))));
  result.flat().forEach(checked);
  return cpuMs;
}

/** A reply of text, and one whose call the origin has left in the text, so that the format's own scanner reads it. */
function scenesOf(format, tokens) {
  const call = callOf(tokens);
  const begun = { name: TOOL_NAME, arguments: call.args.join(""), isOpen: false };
  const written = writeCalls(format, [begun], { firstIndex: 0, isFinished: true });
  const replies = [answerOf(tokens), { ...call, unparsed: written.trim().match(/\s*\S{1,8}/g) }];
  return replies.map((reply) => ({ reply, tools: toolsOf(1), fields: STREAMED_CALLS }));
}
