import assert from "node:assert/strict";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { interleave } from "../rounds.mjs";
import { checked, repeat, withCpu } from "../stage.mjs";
import { answerOf, historyOf, toolsOf } from "../workload.mjs";

export const MAX_OF_PARSING = 2.5;
const REQUESTS_PER_ROUND = 20;

/** 200 messages and the new question. At about 120,000 tokens, it nearly fills gpt-oss's context. */
export const LARGE = { history: historyOf(50), tools: toolsOf(20), reply: answerOf(6) };

/** The CPU of a 500 KB request with a reply of a few tokens. */
export async function largeRequest({ parseOnly, ours }, rounds) {
  const arms = [parseOnly, ...ours.flatMap((arm) => (arm.api === APIS.responses ? withAndWithoutStoring(arm) : arm))];
  const measure = (arm) => measureLarge(arm, REQUESTS_PER_ROUND, arm === parseOnly);
  await interleave(arms, 1, measure);
  const figures = await interleave(arms, rounds, measure);

  const rows = arms.map((arm) => {
    const { ms, kilobytes } = figures.get(arm);
    const verdict = against(
      arm === parseOnly || arm.stores ? undefined : MAX_OF_PARSING,
      ms / figures.get(parseOnly).ms,
    );
    return [arm.name, kilobytes.toFixed(0), ms.toFixed(2), verdict];
  });
  printTable("A request with 200 messages and 20 tools", ["", "KB", "CPU, ms", "of parsing"], rows);
}

export async function measureLarge(arm, times, isParsedOnly) {
  const { result: takes, cpuMs } = await withCpu(arm, () => repeat(times, arm, LARGE));
  takes.forEach(isParsedOnly ? checkParsed : checkForwarded);
  return { ms: cpuMs / times, kilobytes: takes[0].bodyLength / 1000 };
}

/** By default Responses also writes the whole input to storage. Agents such as Codex turn that off. */
function withAndWithoutStoring(arm) {
  return [
    { ...arm, name: `${arm.name}, store: false`, fields: { store: false } },
    { ...arm, name: `${arm.name}, storing`, stores: true },
  ];
}

function checkParsed({ chunks }) {
  assert.deepEqual(JSON.parse(chunks.map(({ text }) => text).join("")), { messages: 201, tools: 20 });
}

function checkForwarded(take) {
  checked(take);
  assert.ok(take.asks[0].length > 0.95 * take.bodyLength, `${take.arm.name} did not pass the whole conversation on.`);
}
