// What `stream_interval` does to vLLM's parsers, and to the proxy's counts.
import assert from "node:assert/strict";
import { expectHonoured, SWEEPS, sweepTurn } from "../interval-sweep.mjs";
import { same } from "../judge.mjs";
import { expectRawFollowUps, expectTurn, playTurn } from "../play-turn.mjs";
import { SOUND_TURNS } from "../turns.mjs";

// Slow, since vLLM also joins the tokens that it has fallen behind on.
const SECONDS_PER_TOKEN = 0.015;

const countsIn = (events) => [...new Set(events.map(({ usage }) => usage?.completion_tokens).filter(Boolean))];

/** Where an interval changes more of a turn than the white space around its reasoning and its answer. */
async function lossesIn(rig) {
  const losses = [];
  for (const [kind, cases] of Object.entries(SWEEPS)) {
    const results = [];
    for (const each of cases) {
      const result = await sweepTurn(rig, each, SECONDS_PER_TOKEN);
      assert.ok(result, `vLLM's grammar forbids ${each.id}`);
      results.push(result);
      const lost = result.differences.filter(({ isSpace }) => !isSpace);
      losses.push(...lost.map(({ interval, what }) => `${each.id} with ${kind} at ${interval}, ${what}`));
    }
    expectHonoured(results);
  }
  return losses;
}

/** The proxy asks for an interval on the chat route only where vLLM's parser gives the same turn at every one. */
export function* chatIntervals() {
  yield [
    "2 to 64",
    async (rig) => {
      const losses = await lossesIn(rig);
      // A client that does not stream gets the largest interval that the proxy will ask for.
      const { requests } = await playTurn(rig, {
        text: rig.writer.write(SOUND_TURNS.call),
        request: { stream: false },
      });
      const isAsked = requests[0].sent.stream_interval > 1;
      const found = losses.length ? `unsafe in ${losses.length} plays, such as ${losses[0]}` : "safe";
      assert.ok(!(isAsked && losses.length), `the proxy asks for an interval, which is ${found}`);
      return `the proxy asks for ${isAsked ? "one" : "none"}; ${found}`;
    },
  ];
}

/** On the raw route vLLM sends the tokens in the groups that were asked for, and a rescued turn is counted exactly. */
export function* rawIntervals() {
  yield [
    "honoured, with exact usage",
    async (rig) => {
      const turn = SOUND_TURNS.code;
      const { write } = rig.writer;
      const first = write({ reasoning: turn.reasoning });
      // With a stop string the interval is at most 16, so this short reply takes several events.
      const reply = await playTurn(rig, { first, text: write(turn), request: { stream: false, stop: "@never@" } });
      expectTurn(reply, turn);
      expectRawFollowUps(reply);
      const { sent, received } = reply.requests.at(-1);
      assert.ok(sent.stream_interval > 1, "the proxy asked for no interval");
      const counts = countsIn(received);
      const steps = counts.slice(1, -1).map((count, at) => count - counts[at]);
      assert.ok(steps.length > 0 && steps.every((step) => step >= sent.stream_interval), `events came at ${counts}`);
      const sampled = reply.generations.reduce((sum, generation) => sum + generation.sampled, 0);
      same("completion_tokens", reply.usage.completion_tokens, sampled);
      same("prompt_tokens", reply.usage.prompt_tokens, reply.generations[0].promptTokens);
    },
  ];
}
