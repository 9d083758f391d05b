import { describe, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { useEdge } from "../support/edge.ts";
import { answer, think, WEATHER } from "../support/harmony.ts";

const edge = useEdge();

describe("a line that sets the effort in the system prompt", () => {
  test.each([
    ["Reasoning: high", {}, "high"],
    ["Be brief.\n  reasoning:LOW\nBe kind.", {}, "low"],
    ["Reasoning: high", { reasoning_effort: "low" }, "low"],
  ])("%j with %j stands once, as %s", async (content, request, effort) => {
    edge.origin.play({ text: answer("Yes.") });
    await chat(edge, {
      messages: [
        { role: "system", content },
        { role: "user", content: "Hi" },
      ],
      ...request,
    });
    expect(edge.origin.asks[0].prompt.match(/reasoning: ?\w+/gi)).toEqual([`Reasoning: ${effort}`]);
  });

  test("is only text in a sentence, or from a user", async () => {
    edge.origin.play({ text: answer("Yes.") });
    const messages = [
      { role: "system", content: "Reasoning: high marks matter." },
      { role: "user", content: "Reasoning: low" },
    ];
    await chat(edge, { messages });
    expect(edge.origin.asks[0].prompt.match(/Reasoning: \w+/g)).toEqual([
      "Reasoning: medium",
      "Reasoning: high",
      "Reasoning: low",
    ]);
  });
});

test("under ignore_eos a load test gets every token up to its limit, and none of the overrun as the answer", async () => {
  edge.origin.play({ text: `${answer("Yes.")}<|start|>user<|message|>${"word ".repeat(3000)}` });
  const reply = await chat(edge, { ignore_eos: true, min_tokens: 50, max_tokens: 2000, stream: true });
  expect(reply).toMatchObject({
    content: "Yes.",
    finish: "length",
    generations: 1,
    usage: { completion_tokens: 2000 },
  });
  expect(reply.reasoning).toMatch(/^user(word ?)+$/);
  expect(edge.origin.asks[0].body).toMatchObject({ ignore_eos: true, min_tokens: 50 });
  expect(edge.origin.asks[0].body.stop_token_ids).toBeUndefined();
});

test("a client's own grammar waits for the answer", async () => {
  const structured_outputs = { choice: ["safe", "unsafe"] };
  edge.origin.play({ text: think("Hm.") + answer("It is fine.") }, { text: "safe" });
  expect(await chat(edge, { structured_outputs })).toMatchObject({ reasoning: "Hm.", content: "safe" });
  expect(edge.origin.asks.map(({ body }) => body.structured_outputs)).toEqual([undefined, structured_outputs]);
});

test("a client's own grammar that the origin refuses is an error, and is not left out", async () => {
  edge.origin.play({ text: answer("It is fine.") }, { status: 400, body: { error: { message: "Bad regex." } } });
  expect((await chat(edge, { structured_outputs: { regex: "(" } })).error.message).toContain("Bad regex.");
});

test("a field that only a template could honour is refused by name", async () => {
  expect((await chat(edge, { chat_template: "x", tools: [WEATHER] })).error).toMatchObject({ param: "chat_template" });
});
