// Log probabilities reach the client for the answer's tokens, and for no others.
import assert from "node:assert/strict";
import { same } from "../judge.mjs";
import { expectTurn, playTurn } from "../play-turn.mjs";
import { SOUND_TURNS } from "../turns.mjs";

/** The scripted engine gives a generation's Nth token -N/64. */
const positionOf = ({ logprob }) => -64 * logprob;

export function* logprobs() {
  for (const [mode, stream] of Object.entries({ streamed: true, whole: false })) {
    yield [
      mode,
      async (rig) => {
        const turn = { ...SOUND_TURNS.answer, content: "It is cold in Oslo today, so take a coat." };
        const reply = await playTurn(rig, {
          text: rig.writer.write(turn),
          request: { stream, logprobs: true, top_logprobs: 2 },
        });
        expectTurn(reply, turn);
        const entries = reply.events.flatMap(({ choices }) => choices[0]?.logprobs?.content ?? []);
        same(
          "the tokens' text",
          entries
            .map(({ token }) => token)
            .join("")
            .trim(),
          turn.content,
        );
        // After the answer come only control tokens: the stop token, and in some families the end of a message.
        const { sampled, written } = reply.generations[0];
        const last = sampled - written.at(-1).ids.length;
        same(
          "their places",
          entries.map(positionOf),
          entries.map((_, at) => last + 1 - entries.length + at),
        );
        assert.ok(
          entries.every(({ top_logprobs: top }) => top.length === 2),
          "an entry lacks its two alternatives",
        );
        return `on the ${reply.requests[0].route} route`;
      },
    ];
  }
}
