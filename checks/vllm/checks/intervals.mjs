// What `stream_interval` does to vLLM's parsers, and to the proxy's counts.
import assert from "node:assert/strict";
import { askChat } from "../ask-chat.mjs";
import { same } from "../judge.mjs";
import { expectRawFollowUps, expectTurn, faultOf, playTurn } from "../play-turn.mjs";
import { REQUEST, SOUND_TURNS } from "../turns.mjs";

const INTERVALS = Array.from({ length: 15 }, (_, at) => at + 2);

const countsIn = (events) => [...new Set(events.map(({ usage }) => usage?.completion_tokens).filter(Boolean))];

/** What vLLM's parser gets wrong at some interval, of a turn that it gets right with a token in each event. */
async function lossesIn(rig, turn) {
  const text = rig.writer.write(turn);
  const ask = (stream_interval) =>
    askChat(rig.vllm.url, { model: rig.writer.model, ...REQUEST, stream: true, stream_interval });
  // Slowly, since vLLM also joins the tokens that it has fallen behind on.
  rig.model.play(() => ({ text, secondsPerToken: 0.015 }));
  const single = await ask(1);
  if (faultOf(() => expectTurn(single, turn))) return [];
  rig.model.play(() => ({ text, secondsPerToken: 0 }));
  const replies = await Promise.all(INTERVALS.map(ask));
  assert.ok(await rig.model.settles());
  assert.ok(replies.at(-1).events.length < single.events.length, "vLLM did not honour the interval");
  return replies.flatMap((reply, at) => {
    const fault = faultOf(() => expectTurn(reply, turn));
    return fault ? [`at ${INTERVALS[at]}, ${fault}`] : [];
  });
}

/** The proxy asks for an interval on the chat route only where vLLM's parser gives the same turn at every one. */
export function* chatIntervals() {
  yield [
    "2 to 16",
    async (rig) => {
      const losses = [];
      for (const [name, turn] of Object.entries(SOUND_TURNS)) {
        losses.push(...(await lossesIn(rig, turn)).map((loss) => `${name} ${loss}`));
      }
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
      const reply = await playTurn(rig, { first, text: write(turn), request: { stream: false } });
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
