// Rescues on the raw route: what the engine is really given, and what the client gets.
import assert from "node:assert/strict";
import { spaced } from "../families.mjs";
import { same } from "../judge.mjs";
import { addedBy, expectRawFollowUps, expectTurn, playTurn } from "../play-turn.mjs";
import { call, OSLO, object, SOUND_TURNS } from "../turns.mjs";

const { reasoning } = SOUND_TURNS.call;
const lines = (word) => Array.from({ length: 40 }, (_, at) => `${word} ${at}: ø`).join("\n");
const FORM = { type: "json_schema", json_schema: { name: "form", schema: object({ grade: { enum: ["a"] } }) } };

async function rescued(rig, { first, turn, ...script }) {
  const { write } = rig.writer;
  const reply = await playTurn(rig, { first: write(first), text: write(turn), ...script });
  expectTurn(reply, turn);
  expectRawFollowUps(reply);
  return reply;
}

function expectGrammar({ generations }) {
  assert.ok(generations.at(-1).constrained, "vLLM did not turn the grammar on");
}

const CHECKS = {
  async "empty-turn, with sampling and salt"(rig) {
    const sampling = { temperature: 0.25, top_p: 0.5, top_k: 7, min_p: 0.125, seed: 11 };
    const request = { ...sampling, cache_salt: "a-tenant" };
    const { generations } = await rescued(rig, { first: { reasoning }, turn: SOUND_TURNS.call, request });
    for (const { sampling: given, cacheSalt } of generations) {
      same("the sampling", given, { ...sampling, max_tokens: given.max_tokens });
      same("the salt", cacheSalt, request.cache_salt);
    }
  },

  async "reasoning-budget"(rig) {
    const { write } = rig.writer;
    const thought = lines("Step");
    const first = write({ reasoning: thought, content: "Too late." });
    const reply = await playTurn(rig, {
      first,
      followUp: "Done.",
      request: { thinking_token_budget: 30, tools: undefined },
    });
    const kept = reply.turns?.[0].reasoning.trim();
    expectTurn(reply, { reasoning: kept, content: "Done." });
    expectRawFollowUps(reply);
    assert.ok(kept.length > 20 && thought.startsWith(kept), "the reasoning differs");
    assert.ok(addedBy(reply.generations[1], reply.generations[0]).includes(kept), "the follow-up lacks the reasoning");
    assert.ok(reply.generations[0].unwritten > 0, "the first generation ran to its end");
  },

  async "wrong-call, under a grammar"(rig) {
    const first = { reasoning, tool_calls: [call("weather", { town: "Oslo" })] };
    expectGrammar(await rescued(rig, { first, turn: SOUND_TURNS.call, forced: spaced(OSLO.arguments) }));
  },

  async "long call with a wrong key"(rig) {
    const good = { path: "a.txt", text: lines("Line") };
    const first = { reasoning, tool_calls: [call("write_file", { ...good, remarks: lines("Remark") })] };
    const turn = { reasoning, tool_calls: [call("write_file", { ...good, mode: "new" })] };
    const { generations, requests } = await rescued(rig, { first, turn, forced: spaced({ mode: "new" }) });
    const [stopped, ...followUps] = generations;
    const again = followUps.reduce((sum, { sampled }) => sum + sampled, 0);
    assert.ok(again < 40, `${again} tokens were written again`);
    // vLLM's parsers for tagged parameters send nothing of an undeclared one's value until it is whole.
    const valueStart = requests[0].received
      .map((event) => JSON.stringify(event))
      .find((text) => text.includes("Remark"));
    if (valueStart?.includes("Remark 39"))
      return `vLLM held the value back, and ${again} tokens were written to mend it`;
    assert.ok(stopped.unwritten > 0, "the first generation ran to its end");
    return `${stopped.unwritten} tokens spared, and ${again} written to mend it`;
  },

  async "spelled control token"(rig) {
    const { write, end } = rig.writer;
    const turn = { reasoning: `The page has ${end} in it.`, content: "Done." };
    const text = write(turn);
    const first = write({ reasoning: `The page has ⟦${end}⟧ in it.` });
    const { generations, turns, error } = await playTurn(rig, { first, text, followUp: "Done." });
    same("the answer", error ?? turns[0].content.trim(), "Done.");
    const count = ({ runs }) =>
      runs.filter(({ control }) => control).flatMap((run) => run.text.split(end).slice(1)).length;
    same(`the count of real ${end} tokens`, count(generations.at(-1)), count(generations[0]));
  },
};

/** Each follow-up is raw, and extends the first prompt token for token. */
export const followUps = () => Object.entries(CHECKS);

/** With no reasoning parser a grammar holds from the first token. A new proxy lets the model think all the same. */
export function* forcedTurns() {
  const named = { tool_choice: { type: "function", function: { name: "weather" } } };
  const cases = {
    "named-tool": { request: named, turn: SOUND_TURNS.call, forced: spaced(OSLO.arguments) },
    "json-answer": {
      request: { tools: undefined, response_format: FORM },
      turn: { reasoning, content: '{"grade": "a"}' },
      forced: '{"grade": "a"}',
    },
  };
  for (const [name, { request, turn, forced }] of Object.entries(cases)) {
    yield [
      name,
      async (shared) => {
        const rig = { ...shared, ...(await shared.startProxy("forced")) };
        const { write } = rig.writer;
        try {
          const first = write({ reasoning, content: "I would rather talk about it at some length." });
          // A grammar that prevents the thought is the very fault, and no excuse.
          const thought = await playTurn(rig, { first, text: write(turn), forced, request }).catch((error) =>
            assert.fail(error.message),
          );
          expectTurn(thought, turn);
          same("the turn's route", thought.requests[0].route, "raw");
          assert.ok(!thought.generations[0].constrained, "the model could not think");
          expectRawFollowUps(thought);
          expectGrammar(thought);
        } finally {
          rig.proxy.stop();
        }
      },
    ];
  }
}

/** With no parser flags a call is raw anyway, so only the answer is left to check. */
export const forcedAnswer = () => [...forcedTurns()].filter(([name]) => name === "json-answer");
