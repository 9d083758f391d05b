// The reading half of the pipeline with no origin and no workerd, so that a test controls exactly how text is split.

import { readChatRequest } from "../../src/api/chat/request.ts";
import { ChatReader } from "../../src/dialects/chat/reader.ts";
import { Draft } from "../../src/generate/draft.ts";
import { judge } from "../../src/generate/judge.ts";
import { Outbox } from "../../src/generate/outbox.ts";
import { HarmonyParser } from "../../src/harmony/parser.ts";

const WATCH = { loops: true, reasoningBudget: Number.POSITIVE_INFINITY, constrainsAnswer: false };

export function turnOf(request = {}) {
  return readChatRequest({ model: "any", messages: [{ role: "user", content: "Hello" }], ...request }).turn;
}

function settle(turn, batches, finish) {
  const events = [];
  const outbox = new Outbox((batch) => void events.push(...batch));
  const draft = new Draft(turn, outbox, true);
  let interruption;
  for (const pieces of batches) interruption ??= draft.take(pieces, WATCH);
  if (interruption !== "filler") draft.close();
  const verdict = judge(turn, draft, interruption ?? (draft.hasEnded ? "stop" : finish));
  draft.answer.end();
  outbox.send();
  const joined = (kind) => events.flatMap(({ type, text }) => (type === kind ? text : [])).join("");
  return {
    content: joined("text"),
    reasoning: joined("reasoning"),
    calls: verdict.outcome?.calls ?? [],
    finish: verdict.outcome?.reason,
    fault: verdict.fault?.name,
    repairs: [...outbox.repairs].sort(),
  };
}

/** The turn that gpt-oss's output amounts to, when it arrives in these pieces. */
export function readHarmony(pieces, { finish = "stop", ...request } = {}) {
  const turn = turnOf(request);
  const parser = new HarmonyParser({ tools: turn.tools.map(({ name }) => name) });
  const batches = [...pieces.map((text) => parser.push(text)), parser.push({ text: "", finish })];
  return settle(turn, batches, finish);
}

/** The turn that a chat origin's reply amounts to, when `split` cuts each of its fields into deltas. */
export async function readChat(
  { reasoning, content, tool_calls = [], finish_reason },
  split,
  request = {},
  opensThink = false,
) {
  const turn = turnOf(request);
  const finish = finish_reason === "length" ? "length" : "stop";
  const deltas = [
    ...split(reasoning ?? "").map((text) => ({ reasoning: text })),
    ...split(content ?? "").map((text) => ({ content: text })),
    ...tool_calls.flatMap(({ id, name, arguments: text }, index) => [
      { tool_calls: [{ index, id, function: { name } }] },
      ...split(text).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ];
  const chunks = [...deltas.map((delta) => ({ choice: { delta }, tokens: 1 })), { choice: {}, tokens: 0, finish }];
  const reader = new ChatReader({ turn, within: undefined, opensThink: async () => opensThink });
  return settle(turn, [await reader.read(chunks)], finish);
}
