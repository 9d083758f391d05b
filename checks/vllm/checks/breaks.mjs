// The origin's stream breaks after each token of a turn, and the client must get the turn that it would have had.
import assert from "node:assert/strict";
import { same } from "../judge.mjs";
import { addedBy, expectRawFollowUps, expectTurn, faultOf, playTurn } from "../play-turn.mjs";
import { expectSameControlTokens } from "../prompt-ids.mjs";
import { asWrittenBy, TURNS_TO_BREAK } from "../turns.mjs";

const KINDS = ["end", "reset"];

function expectSame(reply, unbroken, turn, { kind }) {
  expectTurn(reply, turn);
  same("the content", reply.turns[0].content, unbroken.turns[0].content);
  // vLLM passes on the line break after `<think>`, which the proxy's own parser takes for a part of that marker.
  same("the reasoning", reply.turns[0].reasoning.trimStart(), unbroken.turns[0].reasoning.trimStart());
  const [broken, followUp] = reply.requests;
  assert.ok(!broken.received.some(({ choices }) => choices[0]?.finish_reason), "the stream was not cut");
  const passed = broken.received.at(-1)?.usage.completion_tokens ?? 0;
  // A turn that was whole but for its stop token needs no follow-up, and one with nothing to keep may start again.
  if (!followUp || followUp.route === "chat") {
    const hasText = broken.received.some(({ choices }) => choices[0].delta?.reasoning?.trim());
    return assert.ok(!followUp || !hasText, "the follow-up took the chat route");
  }
  expectRawFollowUps(reply);
  same("the number of generations", reply.generations.length, 2);
  expectSameControlTokens(reply.generations[1], unbroken.generations[0]);
  // A reset may take the last event with it.
  if (kind === "end") same("completion_tokens", reply.usage.completion_tokens, passed + reply.generations[1].sampled);
}

async function breakEverywhere(rig, whole, { stream, step }) {
  const turn = asWrittenBy(rig.writer, whole);
  const script = { text: rig.writer.write(turn), request: { stream } };
  const unbroken = await playTurn(rig, script);
  expectTurn(unbroken, turn);
  const faults = [];
  let breaks = 0;
  for (let afterTokens = 1; afterTokens < unbroken.generations[0].sampled; afterTokens += step) {
    const fault = { kind: KINDS[breaks++ % KINDS.length], afterTokens };
    const reply = await playTurn(rig, { ...script, fault });
    const wrong = faultOf(() => expectSame(reply, unbroken, turn, fault));
    const [first, ...followUps] = reply.generations;
    const added = JSON.stringify(followUps.map((followUp) => addedBy(followUp, first)));
    if (wrong) faults.push(`${fault.kind} after token ${afterTokens}, going on from ${added}: ${wrong}`);
  }
  assert.ok(!faults.length, `${faults.length} of ${breaks} breaks:\n    ${faults.join("\n    ")}`);
  return `${breaks} breaks, begun on the ${unbroken.requests[0].route} route`;
}

/** With a token in each event, and then at some places with the interval that a client that does not stream gets. */
export function* breaks() {
  for (const [name, turn] of Object.entries(TURNS_TO_BREAK)) {
    yield [
      `${name}, at every token`,
      async (rig) => {
        const ungathered = await rig.startProxy("ungathered", { STREAM_INTERVAL: "false" });
        return breakEverywhere({ ...rig, ...ungathered }, turn, { stream: true, step: 1 }).finally(
          ungathered.proxy.stop,
        );
      },
    ];
    yield [`${name}, whole`, (rig) => breakEverywhere(rig, turn, { stream: false, step: 8 })];
  }
}
