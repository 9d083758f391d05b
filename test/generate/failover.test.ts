import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Tokenizer } from "../../src/cli/scripted/tokenizer.ts";
import { chat, fromStream } from "../support/chat.ts";
import { forThisTest, GPT_OSS, QWEN, startProxy, useEdge } from "../support/edge.ts";
import { answer, call, callHeader, preamble, think, WEATHER } from "../support/harmony.ts";
import { storyFor } from "../support/story.ts";
import { restOf } from "../support/writer.ts";

const countTokens = (text) => new Tokenizer().encode(text).length;
const turnOf = ({ content, reasoning, calls, finish }) => ({ content, reasoning, calls, finish });

describe("an origin that breaks at every token", () => {
  const edge = useEdge({ settings: { STALL_TIMEOUT_SECONDS: "1" } });
  const OUTPUTS = {
    "reasoning, a preamble and a call":
      think("Need the weather... so <| look.") +
      preamble("I will look that up.  ") +
      call("get_weather", '{"city": "São Paulo"}'),
    "a Unicode answer": think("Mix: é, 漢.") + answer("Tromsø: −3 °C ❄️…\n\n東京は晴れ. 👩‍👩‍👧 می‌خواهم"),
  };

  describe.each(["reset", "end", "error"])("by %s", (kind) => {
    test.each(Object.entries(OUTPUTS))("in %s gives exactly the unbroken turn", async (_, output) => {
      const request = { tools: [WEATHER], stream: true };
      edge.origin.play({ text: output });
      const unbroken = turnOf(await chat(edge, request));
      expect(unbroken.content).not.toBe("");
      for (let after = 1; after < countTokens(output); after++) {
        edge.origin.play({ text: output, fault: { after, kind } }, ({ prompt }) => ({ text: restOf(output, prompt) }));
        const reply = await chat(edge, request);
        expect(turnOf(reply), `after token ${after}`).toEqual(unbroken);
        expect(reply.repairs).toEqual(["failover"]);
      }
    });
  });

  test("by going silent is given up on", async () => {
    const output = OUTPUTS["a Unicode answer"];
    edge.origin.play({ text: output, fault: { after: 25, kind: "stall" } }, ({ prompt }) => ({
      text: restOf(output, prompt),
    }));
    expect(await chat(edge)).toMatchObject({ content: expect.stringMatching(/^Tromsø.*خواهم$/s), generations: 2 });
    expect(edge.origin.asks[0].state).toBe("dropped");
  });

  test("on the chat route gives the unbroken turn too, if the model thinks the same again", async () => {
    const turn = { reasoning: "They want a tale. Tell it.", content: "The fox went home. The end." };
    const resumed = ({ body }) =>
      body.continue_final_message ? { content: turn.content.slice(body.messages.at(-1).content.length) } : turn;
    for (let after = 1; after < countTokens(turn.reasoning + turn.content); after++) {
      edge.origin.play({ ...turn, fault: { after, kind: "end" } }, resumed);
      expect(await chat(edge, { model: QWEN, stream: true }), `after token ${after}`).toMatchObject({
        ...turn,
        generations: 2,
      });
    }
  });

  test("on the chat route starts a new line for reasoning that differs", async () => {
    edge.origin.play(
      { reasoning: "One way is this.", fault: { after: 3, kind: "end" } },
      { reasoning: "One more try.", content: "4" },
    );
    expect((await chat(edge, { model: QWEN })).reasoning).toBe("One way is\nOne more try.");
  });

  test("on the chat route is an error if the rest of the answer comes as reasoning", async () => {
    edge.origin.play({ content: "The fox went home.", fault: { after: 2, kind: "end" } }, { reasoning: " went home." });
    expect((await chat(edge, { model: QWEN })).error.message).toContain("could not continue");
  });

  test("on the chat route, inside a code fence, does not make a quoted call real", async () => {
    const rest = '<tool_call>{"name":"get_weather","arguments":{"city":"Oslo"}}</tool_call>\n```';
    edge.origin.play({ content: "```\nSo: more", fault: { after: 6, kind: "end" } }, { content: `\n${rest}` });
    expect(await chat(edge, { model: QWEN, tools: [WEATHER] })).toMatchObject({
      content: `\`\`\`\nSo:\n${rest}`,
      calls: [],
    });
  });

  test("after the answer has closed asks for nothing more", async () => {
    edge.origin.play({ text: "<|channel|>final<|message|>Yes<|end|><|return|>", fault: { after: 5, kind: "end" } });
    expect(await chat(edge)).toMatchObject({ content: "Yes", finish: "stop", generations: 1 });
  });

  test("under a grammar, goes on inside the call without it", async () => {
    const good = '{"city":"Oslo"}';
    edge.origin.play(
      { text: call("get_weather", "{}") },
      { text: good, fault: { after: 4, kind: "end" } },
      { text: ':"Oslo"}<|call|>' },
    );
    expect((await chat(edge, { tools: [WEATHER] })).calls).toEqual([{ name: "get_weather", arguments: good }]);
    expect(edge.origin.asks[2].prompt.endsWith(`${callHeader("get_weather")}{"city"`)).toBe(true);
    expect(edge.origin.asks[2].body.guided_json).toBeUndefined();
  });

  test("under a grammar, resumes a streamed answer without it and checks the result", async () => {
    const broken = [{ text: answer("x") }, { text: '{"city":"Oslo"}', fault: { after: 5, kind: "end" } }];
    edge.origin.play(...broken, { text: '"Oslo"}' });
    expect((await chat(edge, { response_format: { type: "json_object" } })).content).toBe('{"city":"Oslo"}');
    expect(edge.origin.asks[2].body.guided_json).toBeUndefined();
    edge.origin.play(...broken, { text: "Oslo}" });
    expect((await chat(edge, { response_format: { type: "json_object" } })).error.message).toContain("not valid JSON");
  });
});

async function startOriginProcesses(...flagLists) {
  const directory = await mkdtemp(join(tmpdir(), "harmony-edge-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const outfile = join(directory, "origin.mjs");
  const entry = fileURLToPath(new URL("../support/origin-process.ts", import.meta.url));
  await build({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm" });
  const start = async (flags) => {
    const child = fork(outfile, flags, { execArgv: [] });
    onTestFinished(() => void child.kill());
    const [{ url }] = await once(child, "message");
    const topics = [];
    child.on("message", ({ topic }) => topics.push(topic));
    return { child, url, topics };
  };
  return Promise.all(flagLists.map(start));
}

test("of three origin processes one is killed under 100 open streams, and none loses or repeats a character", async () => {
  const origins = await startOriginProcesses(["--stall"], [], []);
  const proxy = await forThisTest(startProxy({ ORIGINS: origins.map(({ url }) => url).join() }));
  await proxy.request("/origins");
  const topics = Array.from({ length: 100 }, (_, n) => `t${n}`);
  const open = (content) =>
    proxy.post("/v1/chat/completions", { model: GPT_OSS, messages: [{ role: "user", content }], stream: true });
  const responses = await Promise.all(topics.map(open));
  await vi.waitFor(() => expect(origins.flatMap((origin) => origin.topics)).toHaveLength(100), 30_000);

  const [victim] = origins;
  victim.child.kill("SIGKILL");
  const replies = await Promise.all(responses.map(async (response) => fromStream(await response.text())));
  for (const [index, reply] of replies.entries()) {
    const { reasoning, content } = storyFor(topics[index]);
    expect(reply).toMatchObject({ reasoning, content, finish: "stop" });
  }
  const moved = topics.filter((_, index) => replies[index].repairs.includes("failover"));
  expect(moved.length).toBeGreaterThan(10);
  expect(moved.sort()).toEqual(victim.topics.sort());
});
