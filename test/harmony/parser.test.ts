import { describe, expect, test } from "vitest";
import { HarmonyParser, HarmonyParserStream } from "../../src/harmony/index.ts";
import { loadCases, SPLITTERS } from "../support/cases.ts";
import { expectCase } from "../support/expect-case.ts";
import { answer, call, callHeader, NEXT, think, WEATHER } from "../support/harmony.ts";
import { readHarmony } from "../support/in-process.ts";

const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };

/** Reads an output whole, a character at a time and at seeded random splits, and gives the one result. */
async function read(output, request = { tools: [WEATHER] }) {
  const [whole, ...others] = await Promise.all(SPLITTERS.map((split) => readHarmony(output, split, request)));
  for (const other of others) expect(other).toEqual(whole);
  return whole;
}

describe("every fixture, however it is split", () => {
  // A JSON answer on the commentary channel is asked for again, so cases.test.ts plays it.
  const fixtures = [...loadCases("harmony"), ...loadCases("harmony-variants")].filter(
    ({ id }) => id !== "structured-answer-on-commentary",
  );
  test.each(fixtures)("$id", async ({ output, request, finish, expect: expected }) => {
    expectCase(await read(output, { ...request, finish }), expected);
  });
});

describe("headers", () => {
  test.each([
    "<|channel|>commentaryto=functions.get_weather<|message|>",
    "<|channel|>commentary to= functions.get_weather<|message|>",
    "<|channel|>commentary to=functions.<|constrain|>get_weather<|message|>",
    "<|channel|>commentary to=<|constrain|>json to=functions.get_weather<|message|>",
    "<|channel|>commentary <|constrain|>get_weather<|message|>",
    "<|channel|>functions.get_weather<|message|>",
    "<|channel|>final to=functions.get_weather<|message|>",
    "<|start|>functions.get_weather<|channel|>commentary<|message|>",
    " to=functions.get_weather<|message|>",
    " to=functions.get_weather json",
    "<|channel|>commentary to=functions.get_weather<|message|><|message|>",
    "<|channel|>commentary to=functions.functions.get_weather<|message|>",
    "<|channel|>commentary json to=functions.get_weather ",
  ])("%s opens a call", async (header) => {
    expect(await read(`${header}{"city":"Oslo"}<|call|>`)).toMatchObject({ calls: [OSLO], content: "", reasoning: "" });
  });

  test.each([
    "<|channel|>Final<|message|>",
    "<|channel|> final <|message|>",
    "<|channel|>final to=user<|message|>",
    "<|channel|>final to=<|constrain|>json<|message|>",
    "<|channel|>analysis<|channel|>final<|message|>",
    "<|channel|>final: ",
    "<|channel|>final\n",
    "<|channel|>final",
  ])("%j opens the answer", async (header) => {
    expect(await read(`${header}It is 42.<|return|>`)).toMatchObject({
      content: "It is 42.",
      calls: [],
      finish: "stop",
    });
  });

  test("<|constrain|>json is no recipient, even beside a tool named json", async () => {
    const tools = [{ type: "function", function: { name: "json" } }];
    expect(await read("<|channel|>final <|constrain|>json<|message|>{}<|return|>", { tools })).toMatchObject({
      content: "{}",
      calls: [],
    });
  });

  test("a call to an unknown tool with no to= is not shown as commentary", async () => {
    const result = await read('<|channel|>commentary <|constrain|>functions.nope<|message|>{"a":1}<|call|>');
    expect(result).toMatchObject({ content: "", fault: "unknown_tool" });
  });

  test("prose that only mentions the word final is not an answer", async () => {
    expect(await read("My final guess<|message|>secret<|return|>")).toMatchObject({ content: "", fault: "empty_turn" });
  });

  test("a long answer with no <|message|> streams before it ends", async () => {
    const text = "A long story. ".repeat(100).trim();
    const pieces = new HarmonyParser().push(`<|channel|>final ${text}`);
    expect(pieces.flatMap((piece) => (piece.type === "text" ? piece.text : [])).join("")).toBe(text);
    expect((await read(`<|channel|>final ${text}<|return|>`)).content).toBe(text);
  });

  test("no prefix of a turn that the limit cuts shows a piece of a header", async () => {
    const tokens = [
      "<|channel|>",
      "comment",
      "ary",
      " to",
      "=",
      "functions",
      ".get",
      "_weather",
      " ",
      "<|constrain|>",
      "js",
      "on",
    ];
    for (let count = 0; count <= tokens.length; count++) {
      const result = await read(think("Hm.") + tokens.slice(0, count).join(""), { tools: [WEATHER], finish: "length" });
      expect(result).toMatchObject({ content: "", reasoning: "Hm.", calls: [], finish: "length" });
    }
  });
});

describe("a call whose arguments are all optional", () => {
  const request = { tools: [{ function: { name: "list" } }] };

  test.each([
    '<|channel|>commentary to=functions.list(path="src")<|call|>',
    '<|channel|>commentary to=functions.list(path="src")<|message|><|call|>',
    '<|channel|>commentary to=functions.list <|constrain|>json"path":"src"}<|call|>',
    "<|channel|>commentary to=functions.list path=src<|call|>",
    "<|channel|>commentary to=functions.list<|end|>",
  ])("is not delivered empty from %s", async (output) => {
    expect(await read(output, request)).toMatchObject({ calls: [], fault: "invalid_arguments" });
  });

  test.each(["<|call|>", "<|message|><|call|>", "()<|message|><|call|>"])(
    "is delivered empty after %s",
    async (ending) => {
      expect((await read(`<|channel|>commentary to=functions.list${ending}`, request)).calls).toEqual([
        { name: "list", arguments: "{}" },
      ]);
    },
  );

  test("keeps a control token that stands inside a value", async () => {
    expect((await read(call("list", '{"a":"x <|message|> y"}'), request)).calls[0].arguments).toBe(
      '{"a":"x <|message|> y"}',
    );
  });

  test("is not guessed from prose, or from a recipient with no name", async () => {
    expect(await read("<|end|>I list it<|channel|>analysis<|message|>{}", request)).toMatchObject({
      calls: [],
      fault: "empty_turn",
    });
    expect(await read("<|channel|>commentary to=functions<|message|>{}", request)).toMatchObject({
      content: "",
      fault: "unknown_tool",
    });
  });
});

describe("the end of a turn", () => {
  test.each([
    '<|start|>functions.get_weather to=assistant<|channel|>commentary<|message|>{"temp":31}',
    "<|start|>user<|message|>And tomorrow?",
  ])("a message in another's name ends it: %s", async (madeUp) => {
    const output = `${callHeader("get_weather")}{"city":"Oslo"}<|end|>${madeUp}${NEXT}${answer("It is 31.")}`;
    expect(await read(output)).toMatchObject({ calls: [OSLO], content: "", repairs: ["text_after_end"] });
  });

  test("a stop token in the last allowed position is no cut", async () => {
    const result = await read(call("get_weather", '{"city":"Oslo"}'), { tools: [WEATHER], finish: "length" });
    expect(result).toMatchObject({ calls: [OSLO], finish: "tool_calls" });
  });

  test("a brace is not added to a call that the next header interrupts", async () => {
    const output = `${callHeader("get_weather")}{"city":"Oslo"<|start|>assistant<|return|>`;
    expect(await read(output)).toMatchObject({ calls: [], fault: "invalid_arguments" });
  });

  test("a good turn needs no repair", async () => {
    expect((await read(think("Hm.") + call("get_weather", '{"city": "Oslo"}'))).repairs).toEqual([]);
    expect((await read(think("Hm.") + answer("Yes."))).repairs).toEqual([]);
  });
});

describe("token ids", () => {
  const textOf = (deltas) =>
    new HarmonyParser({ header: "<|channel|>final<|message|>" })
      .push(deltas)
      .map((piece) => (piece.type === "text" ? piece.text : `[${piece.type}]`))
      .join("");

  test("a spelling with no control id is text", () => {
    expect(textOf([{ text: "a<|end|>b", ids: [1, 2, 3, 4, 5] }])).toBe("[open]a<|end|>b");
  });

  test("a quoted and a real token in one event are told apart", () => {
    expect(textOf([{ text: "<|end|>.<|end|>", ids: [2, 3, 4, 5, 200007] }])).toBe("[open]<|end|>.[close]");
  });

  test("a stop token that has an id and no text still ends the turn", () => {
    expect(textOf([{ text: "a", ids: [1, 200002] }])).toBe("[open]a[close][end]");
  });
});

test("the stream delivers a call whose <|call|> never came", async () => {
  const source = ReadableStream.from([callHeader("get_weather"), '{"city": ', '"Oslo"}']);
  const calls = [];
  for await (const pieces of source.pipeThrough(new HarmonyParserStream({ tools: ["get_weather"] }))) {
    calls.push(...pieces.filter(({ type }) => type === "call"));
  }
  expect(calls).toEqual([{ type: "call", call: { ...OSLO, declared: true } }]);
});
