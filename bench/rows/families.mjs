import { importSource } from "../../scripts/import-source.mjs";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, median } from "../rounds.mjs";
import { generate } from "../stage.mjs";
import { VLLM, warmUp } from "../start-arms.mjs";
import { startOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { callOf, prose, TOOL_NAME, toolsOf } from "../workload.mjs";
import { cpuOf, MAX_GROWTH, STREAMED_CALLS } from "./growth.mjs";
import { LARGE, MAX_OF_PARSING, measureLarge } from "./large-request.mjs";

const { FORMATS } = await importSource("src/formats/index.ts");

const SMALL_TOKENS = 1000;
const LARGE_REQUESTS = 3;

/** The large request and ten times the reply, for each format of the chat route that has a syntax for calls. */
export async function families({ parseOnly, dist }, rounds) {
  const formats = FORMATS.filter(({ writeCalls, ownPrompt }) => writeCalls && !ownPrompt);
  const models = formats.map((_, at) => `model-${at}`);
  const origin = await startOrigin(generate, 0, { ...VLLM, models });
  const entries = formats.map(({ name }, at) => [models[at], { format: name }]);
  const server = await startServe(dist, { ORIGINS: origin.url, MODELS: JSON.stringify(Object.fromEntries(entries)) });
  const arms = formats.map((format, at) => {
    const [small, large] = [1, 10].map((size) => sceneOf(format, size * SMALL_TOKENS));
    return { ...server, name: format.name, api: APIS.chat, model: models[at], isIntervalIgnored: true, small, large };
  });
  await warmUp(arms.slice(0, 1));
  await cpuOf(arms[0], LARGE, 20);
  const figures = await interleave([parseOnly, ...arms], rounds, async (arm) => {
    if (arm === parseOnly) return measureLarge(arm, 10 * LARGE_REQUESTS, true);
    const { ms } = await measureLarge(arm, LARGE_REQUESTS);
    return { ms, growth: (await cpuOf(arm, arm.large, 1)) / (await cpuOf(arm, arm.small, 2)) };
  });
  await Promise.all([server.close(), origin.close()]);

  const row = (name, limit, ratioOf) => {
    const ratios = arms.map((arm) => ratioOf(figures.get(arm)));
    const worst = Math.max(...ratios);
    return [name, against(limit, median(ratios)), against(limit, worst), arms[ratios.indexOf(worst)].name];
  };
  printTable(
    `Each of ${arms.length} formats, on Chat`,
    ["", "median", "worst", ""],
    [
      row("500 KB request, of parsing", MAX_OF_PARSING, ({ ms }) => ms / figures.get(parseOnly).ms),
      row(`Text and a call, ${SMALL_TOKENS} to ${10 * SMALL_TOKENS} tokens`, MAX_GROWTH, ({ growth }) => growth),
    ],
  );
}

/** Half text, and half a call that the origin has left in the text, so that the format's own scanner reads it. */
function sceneOf(format, tokens) {
  const call = callOf(tokens / 2);
  const written = format.writeCalls([{ name: TOOL_NAME, arguments: call.args.join(""), isOpen: false }], {
    firstIndex: 0,
    isFinished: true,
  });
  const reply = { ...call, text: prose(tokens / 2, 2), unparsed: `\n${written}`.match(/\s*\S{1,8}|\s+/g) };
  return { reply, tools: toolsOf(1), fields: STREAMED_CALLS };
}
