import { importSource } from "../../scripts/import-source.mjs";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, median } from "../rounds.mjs";
import { checked, generate, perform, withCpu } from "../stage.mjs";
import { VLLM, warmUp } from "../start-arms.mjs";
import { startOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { answerOf, callOf, TOOL_NAME, toolsOf } from "../workload.mjs";
import { MAX_GROWTH, STREAMED_CALLS } from "./growth.mjs";
import { MAX_OF_PARSING, measureLarge } from "./large-request.mjs";

const { FORMATS } = await importSource("src/formats/index.ts");

const SMALL_TOKENS = 500;
const LARGE_REQUESTS = 3;

/** The large request and ten times the reply, for each format of the chat route that has a syntax for calls. */
export async function families({ parseOnly, dist }, rounds) {
  const formats = FORMATS.filter(({ writeCalls, ownPrompt }) => writeCalls && !ownPrompt);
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
  const figures = await interleave([parseOnly, ...arms], rounds, async (arm) => {
    if (arm === parseOnly) return measureLarge(arm, 10 * LARGE_REQUESTS, true);
    const { ms } = await measureLarge(arm, LARGE_REQUESTS);
    const cpuOfAll = async (scenes) => {
      const { result: takes, cpuMs } = await withCpu(arm, () =>
        Promise.all(scenes.map((scene) => perform(arm, scene))),
      );
      takes.forEach(checked);
      return cpuMs;
    };
    return { ms, growth: (await cpuOfAll(arm.large)) / (await cpuOfAll(arm.small)) };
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
      row(`Text, and a call, ${SMALL_TOKENS} to ${10 * SMALL_TOKENS} tokens`, MAX_GROWTH, ({ growth }) => growth),
    ],
  );
}

/** A reply of text, and one whose call the origin has left in the text, so that the format's own scanner reads it. */
function scenesOf(format, tokens) {
  const call = callOf(tokens);
  const begun = { name: TOOL_NAME, arguments: call.args.join(""), isOpen: false };
  const written = format.writeCalls([begun], { firstIndex: 0, isFinished: true });
  const replies = [answerOf(tokens), { ...call, unparsed: written.trim().match(/\s*\S{1,8}/g) }];
  return replies.map((reply) => ({ reply, tools: toolsOf(1), fields: STREAMED_CALLS }));
}
