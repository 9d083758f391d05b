// A family's sound turns through vLLM's own parser for it, with the proxy and without.
import assert from "node:assert/strict";
import { same } from "../judge.mjs";
import { expectTurn, faultOf, playTurn } from "../play-turn.mjs";
import { expectSamePrompt } from "../prompt-ids.mjs";
import { asWrittenBy, REQUEST, SOUND_TURNS } from "../turns.mjs";

const MODES = { streamed: true, whole: false };

async function compare(rig, turn, stream) {
  const script = { text: rig.writer.write(turn), request: { stream } };
  const alone = await playTurn(rig, { ...script, url: rig.vllm.url });
  const proxied = await playTurn(rig, script);
  expectSamePrompt(proxied.generations[0], alone.generations[0]);
  const [aloneFault, proxiedFault] = [alone, proxied].map((reply) => faultOf(() => expectTurn(reply, turn)));
  if (aloneFault)
    return `vLLM alone is wrong, and ${proxiedFault ? "so is the proxy" : "the proxy right"}: ${aloneFault}`;
  expectTurn(proxied, turn);
  same("the number of requests", proxied.requests.length, 1);
  same("prompt_tokens", proxied.usage.prompt_tokens, alone.usage.prompt_tokens);
  same("completion_tokens", proxied.usage.completion_tokens, alone.usage.completion_tokens);
}

/** An agent's second step, in which the calls have the ids that this server gave them. */
async function secondStep(rig, url) {
  const turn = SOUND_TURNS["three-calls"];
  const { turns, callIds } = await playTurn(rig, { text: rig.writer.write(turn), url });
  const tool_calls = turns[0].tool_calls.map((made, at) => ({ id: callIds[at], type: "function", function: made }));
  const messages = [
    ...REQUEST.messages,
    { role: "assistant", content: "", reasoning: turn.reasoning, tool_calls },
    ...callIds.map((id, at) => ({ role: "tool", tool_call_id: id, content: `Result ${at}.` })),
  ];
  const reply = await playTurn(rig, { text: rig.writer.write(SOUND_TURNS.answer), url, request: { messages } });
  return { generation: reply.generations[0], fault: faultOf(() => expectTurn(reply, SOUND_TURNS.answer)) };
}

async function compareSecondSteps(rig) {
  const alone = await secondStep(rig, rig.vllm.url);
  const proxied = await secondStep(rig, rig.proxy.url);
  assert.ok(alone.generation, alone.fault);
  expectSamePrompt(proxied.generation, alone.generation);
  if (alone.fault) return `vLLM alone is wrong: ${alone.fault}`;
  assert.ifError(proxied.fault);
}

/** The model gets the same prompt through the proxy, and a turn that vLLM got right stays right, for one request. */
export function* harmsNoTurn() {
  for (const [name, turn] of Object.entries(SOUND_TURNS)) {
    for (const [mode, stream] of Object.entries(MODES)) yield [`${name}, ${mode}`, (rig) => compare(rig, turn, stream)];
  }
  yield ["second-step", compareSecondSteps];
}

/** The generation that vLLM's chat route makes of the request. With no tool parser it takes tools only under `none`. */
async function onChatRoute(rig) {
  const { generations } = await playTurn(rig, { text: "Done.", url: rig.vllm.url, request: { tool_choice: "none" } });
  return generations[0];
}

/** With no parser flags vLLM refuses tools, and the proxy serves every turn with one generation. */
export function* servesTools() {
  for (const [name, turn] of Object.entries(SOUND_TURNS)) {
    for (const [mode, stream] of Object.entries(MODES)) {
      yield [
        `${name}, ${mode}`,
        async (rig) => {
          const reply = await playTurn(rig, { text: rig.writer.write(turn), request: { stream } });
          expectTurn(reply, asWrittenBy(rig.writer, turn));
          same("the number of requests", reply.requests.length, 1);
          same("prompt_tokens", reply.usage.prompt_tokens, reply.generations[0].promptTokens);
          same("completion_tokens", reply.usage.completion_tokens, reply.generations[0].sampled);
          assert.match(reply.generations[0].prompt, /Does write_file/);
          if (!rig.writer.isHarmony) expectSamePrompt(reply.generations[0], await onChatRoute(rig));
        },
      ];
    }
  }
}
