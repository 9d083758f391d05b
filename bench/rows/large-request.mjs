import assert from "node:assert/strict";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { interleave } from "../rounds.mjs";
import { checked, repeat, withCpu } from "../stage.mjs";
import { answerOf, historyOf, toolsOf } from "../workload.mjs";

const MAX_OF_PARSING = 3;
const REQUESTS_PER_ROUND = 30;

/** 200 messages and the new question. At about 120,000 tokens, it nearly fills gpt-oss's context. */
export const LARGE = { history: historyOf(50), tools: toolsOf(20), reply: answerOf(6) };

/** The CPU of a 500 KB request with a reply of a few tokens. */
export async function largeRequest({ parseOnly, ours }, rounds) {
  const arms = [parseOnly, ...ours, withoutStoring(ours.find(({ api }) => api === APIS.responses))];
  const measure = async (arm) => {
    const { result: takes, cpuMs } = await withCpu(arm, () => repeat(REQUESTS_PER_ROUND, arm, LARGE));
    takes.forEach(arm === parseOnly ? checkParsed : checkForwarded);
    return { ms: cpuMs / takes.length, kilobytes: takes[0].bodyLength / 1000 };
  };
  await interleave(arms, 2, measure);
  const figures = await interleave(arms, rounds, measure);

  const rows = arms.map((arm) => {
    const { ms, kilobytes } = figures.get(arm);
    const verdict = arm === parseOnly ? "" : against(MAX_OF_PARSING, ms / figures.get(parseOnly).ms);
    return [arm.name, kilobytes.toFixed(0), ms.toFixed(2), verdict];
  });
  printTable(
    "A request with 200 messages and 20 tools",
    ["", "KB", "CPU, ms", `of parsing (≤ ${MAX_OF_PARSING}×)`],
    rows,
  );
}

/** By default Responses also writes the whole input to storage. Agents such as Codex turn that off. */
function withoutStoring(arm) {
  const body = (ask) => ({ ...arm.api.body(ask), store: false });
  return { ...arm, name: "Responses, store: false", api: { ...arm.api, body } };
}

function checkParsed({ chunks }) {
  assert.deepEqual(JSON.parse(chunks.map(({ text }) => text).join("")), { messages: 201, tools: 20 });
}

function checkForwarded(take) {
  checked(take);
  assert.ok(take.asks[0].length > 0.95 * take.bodyLength, `${take.arm.name} did not pass the whole conversation on.`);
}
