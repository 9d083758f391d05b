import { describe, expect, test } from "vitest";
import { eventsOf } from "../support/chat.ts";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";

const edge = useEdge();
const FINAL = ["<|channel|>", "final", "<|message|>"];
const THOUGHT = ["<|channel|>", "analysis", "<|message|>", "It", " is", " safe", "<|end|>", "<|start|>", "assistant"];

/** Streams these tokens, so many to an event, each with its place as its log probability. */
function sampling(tokens, perEvent, choiceOf) {
  return {
    async stream(response) {
      for (let at = 0; at < tokens.length; at += perEvent) {
        const entries = tokens
          .slice(at, at + perEvent)
          .map((token, offset) => ({ token, logprob: -(at + offset + 1) }));
        const finish_reason = at + perEvent >= tokens.length ? "stop" : null;
        response.write(`data: ${JSON.stringify({ choices: [{ ...choiceOf(entries), finish_reason }] })}\n\n`);
      }
      response.end("data: [DONE]\n\n");
    },
  };
}

const textOf = (entries) => entries.map(({ token }) => token).join("");
const completion = (entries) => ({
  text: textOf(entries),
  logprobs: {
    tokens: entries.map(({ token }) => token),
    token_logprobs: entries.map(({ logprob }) => logprob),
    top_logprobs: entries.map(({ token, logprob }) => ({ [token]: logprob })),
  },
});
const content = (entries) => ({
  delta: { content: textOf(entries) },
  logprobs: { content: entries.map((entry) => ({ ...entry, top_logprobs: [] })) },
});

/** The tokens that the client is given, each as its text and its place. */
async function tokensFor(request, stream) {
  const body = { model: GPT_OSS, messages: [{ role: "user", content: "Hi" }], logprobs: true, stream, ...request };
  const response = await edge.post("/v1/chat/completions", body);
  const replies = stream ? eventsOf(await response.text()) : [await response.json()];
  const entries = replies.flatMap((reply) => reply.choices?.[0]?.logprobs?.content ?? []);
  return entries.map(({ token, logprob }) => `${token}@${-logprob}`);
}

describe.each([
  [1, true],
  [4, false],
  [99, true],
])("with %i tokens to an event (stream: %s), only the answer's tokens are given", (perEvent, stream) => {
  test.each([
    ["after reasoning that has the same word", [...THOUGHT, ...FINAL, "safe", "<|return|>"], {}, ["safe@13"]],
    ["when the answer is a word of the header", [...FINAL, "final", "<|return|>"], {}, ["final@4"]],
    [
      "when text was held",
      [...FINAL, "Yes", ".", " ", " No", ".", "<|return|>"],
      {},
      ["Yes@4", ".@5", " @6", " No@7", ".@8"],
    ],
    ["for a character in two tokens", [...FINAL, "A", "", "🌧", "B", "<|return|>"], {}, ["A@4", "@5", "🌧@6", "B@7"]],
    ["up to a stop string", [...FINAL, "One", " two", " three"], { stop: " two" }, ["One@4"]],
    ["without a stray token", [...FINAL, "One", "<|constrain|>", " two", "<|return|>"], {}, ["One@4", " two@6"]],
  ])("on gpt-oss, %s", async (_, tokens, request, expected) => {
    edge.origin.play(sampling(tokens, perEvent, completion));
    expect(await tokensFor(request, stream)).toEqual(expected);
    expect(edge.origin.asks[0].body.logprobs).toBe(0);
  });

  test("on the chat route", async () => {
    edge.origin.play(sampling(["<think>", "Yes", "?", "</think>", "\n\n", "Yes", "."], perEvent, content));
    expect(await tokensFor({ model: QWEN, top_logprobs: 2 }, stream)).toEqual(["Yes@6", ".@7"]);
    expect(edge.origin.asks[0].body).toMatchObject({ logprobs: true, top_logprobs: 2 });
  });
});
