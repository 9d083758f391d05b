import { describe, expect, test, vi } from "vitest";
import { chat, eventsOf, fromStream } from "../support/chat.ts";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";
import { call, callHeader, think, WEATHER } from "../support/harmony.ts";
import { appendedTo, fileOf, HERMES, QWEN_XML, templateOrigin, WRITE_FILE } from "../support/template-model.ts";

const FILE = fileOf(2000);
const json = (value) => JSON.stringify(value);
const RIGHT = json({ path: "a.js", content: FILE });
const WRONG_KEY_FIRST = json({ file: "a.js", content: FILE });
const STRICT = { function: { ...WRITE_FILE.function, strict: true } };
const writing = (text) => ({ name: "write_file", arguments: text });

const rendering = templateOrigin({ hermes: HERMES, xml: QWEN_XML });
const edge = useEdge({
  origin: { ...rendering, models: [...rendering.models, { id: GPT_OSS, max_model_len: 131072 }, { id: QWEN }] },
  settings: {
    MODELS: json({
      [QWEN]: { route: "chat" },
      streaming: { model: GPT_OSS, toolStream: true },
      repeating: { model: QWEN, rescuesOff: ["repeated_calls"] },
    }),
  },
});
const ask = (request) => chat(edge, { tools: [WRITE_FILE], ...request });
/** A reply that is written slowly enough for the proxy to hang up on it. */
const slowly = (play) => ({ ...play, delay: 1 });

describe("a call with a wrong key", () => {
  test.each([
    [GPT_OSS, { text: think("Hm.") + call("write_file", WRONG_KEY_FIRST) }, { text: `${RIGHT}<|return|>` }],
    ["hermes", { reasoning: "Hm.", calls: [writing(WRONG_KEY_FIRST)] }, { text: RIGHT }],
    [QWEN, { reasoning: "Hm.", calls: [writing(WRONG_KEY_FIRST)] }, { calls: [writing(RIGHT)] }],
  ])("is stopped on %s long before its end", async (model, first, second) => {
    edge.origin.play({ ...slowly(first), hold: { after: "value40", until: new Promise(() => {}) } }, second);
    expect(await ask({ model })).toMatchObject({
      calls: [writing(RIGHT)],
      repairs: ["invalid_arguments"],
      generations: 2,
    });
    await vi.waitFor(() => expect(edge.origin.asks[0].state).toBe("dropped"));
  });

  test.each([
    [GPT_OSS, (text) => ({ text: call("write_file", text) })],
    ["hermes", (text) => ({ calls: [writing(text)] })],
    ["xml", (text) => ({ calls: [writing(text)] })],
  ])("after a long value keeps that value on %s, and asks only for the rest", async (model, play) => {
    edge.origin.play(play(json({ content: FILE, file: "a.js" })), { text: '{ "path": "a.js"}' });
    expect((await ask({ model })).calls).toEqual([writing(json({ content: FILE, path: "a.js" }))]);
    const { prompt, body } = edge.origin.asks[1];
    expect(prompt).toContain("// end");
    expect(prompt).not.toContain("a.js");
    expect(Object.keys(body.structured_outputs.json.properties)).toEqual(["path", "mode"]);
  });

  test("is stopped at once where the origin's parser would hold its value back", async () => {
    const split = (text) => text.split(/(?<="file": )/);
    const hold = { after: '"file": ', until: new Promise(() => {}) };
    edge.origin.play({ calls: [writing('{"file": "a.js"}')], split, hold }, { text: RIGHT });
    expect((await ask({ model: "xml" })).calls).toEqual([writing(RIGHT)]);
  });

  test("in a nested object gets that object's rest under a grammar, and then goes on freely", async () => {
    const edits = { type: "array", items: WRITE_FILE.function.parameters };
    const tools = [{ function: { name: "write_file", parameters: { type: "object", properties: { edits } } } }];
    edge.origin.play(
      { text: call("write_file", json({ edits: [{ content: FILE, file: "a" }] })) },
      { text: '{"path":"a"}<|return|>' },
      { text: "]}<|call|>" },
    );
    expect((await ask({ tools })).calls).toEqual([writing(json({ edits: [{ content: FILE, path: "a" }] }))]);
    expect(edge.origin.asks[2].prompt.endsWith('"path":"a"}')).toBe(true);
  });

  test("is finished with no grammar if the follow-ups fail, unless its tool is strict", async () => {
    const finishing = ({ prompt, body }) => {
      const begun = prompt.slice(prompt.lastIndexOf("<|message|>") + "<|message|>".length);
      return { text: body.structured_outputs ? '{"place":1}' : `${WRONG_KEY_FIRST.slice(begun.length)}<|call|>` };
    };
    const first = {
      ...slowly({ text: call("write_file", WRONG_KEY_FIRST) }),
      hold: { after: "value40", until: new Promise(() => {}) },
    };
    edge.origin.play(first, finishing);
    const reply = await ask();
    expect(reply).toMatchObject({ calls: [writing(WRONG_KEY_FIRST)], generations: 4 });
    expect(reply.repairs).toContain("schema_mismatch");
    edge.origin.play(first, finishing);
    expect((await ask({ tools: [STRICT] })).error.code).toBe("broken_turn");
    expect(edge.origin.asks).toHaveLength(3);
  });

  test("is left to end beside a valid call, and is then mended in its place", async () => {
    const calls = [
      writing('{"path":"0","content":""}'),
      writing(WRONG_KEY_FIRST),
      writing('{"path":"2","content":""}'),
    ];
    edge.origin.play({ calls }, { text: RIGHT });
    expect((await ask({ model: "hermes" })).calls).toEqual([calls[0], writing(RIGHT), calls[2]]);
    expect(edge.origin.asks[0].state).toBe("finished");
    expect(appendedTo(edge.origin.asks[1])).toMatch(
      /^<tool_call>\n.*"0".*\n<\/tool_call>\n<tool_call>\n.*"arguments": $/,
    );
  });
});

describe("beside a valid call on the chat route", () => {
  const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
  const ROME = { name: "get_weather", arguments: '{"city":"Rome"}' };
  const BOTH = { calls: [OSLO, { name: "get_weather", arguments: '{"city":' }] };

  test("a call that is written again is not delivered twice", async () => {
    edge.origin.play(BOTH, { calls: [OSLO, ROME] });
    expect((await ask({ model: QWEN, tools: [WEATHER] })).calls).toEqual([OSLO, ROME]);
  });

  test("a follow-up that fails costs only the faulty call", async () => {
    edge.origin.play(BOTH, { status: 500 });
    const reply = await ask({ model: QWEN, tools: [WEATHER] });
    expect(reply).toMatchObject({ calls: [OSLO], finish: "tool_calls" });
    expect(reply.repairs).toContain("call_dropped");
  });
});

describe("each call keeps its own place", () => {
  const PAY = {
    function: { name: "pay", parameters: { properties: { to: { type: "string" }, n: { type: "integer" } } } },
  };
  const pay = (to, n) => ({ name: "pay", arguments: json({ to, n }) });
  const paid = async (model) => (await ask({ model, tools: [PAY, WRITE_FILE] })).calls;

  test("when an earlier one stays faulty and a later one is mended", async () => {
    const again = { text: pay("ann", "x").arguments };
    edge.origin.play({ calls: [pay("ann", "x"), pay("bob", "two")] }, again, again, { text: pay("bob", 2).arguments });
    expect(await paid("hermes")).toEqual([pay("ann", "x"), pay("bob", 2)]);
  });

  test("when the origin breaks in a call that follows a faulty one", async () => {
    edge.origin.play(
      { calls: [pay("ann", "x"), pay("bob", 2)], fault: { after: '"bob', kind: "end" } },
      { text: '","n":2}}\n</tool_call>' },
      { text: pay("ann", 1).arguments },
    );
    expect(await paid("hermes")).toEqual([pay("ann", 1), pay("bob", 2)]);
  });

  test("when a follow-up repeats a valid one with its members in another order", async () => {
    const reordered = { name: "pay", arguments: json({ n: 1, to: "ann" }) };
    edge.origin.play({ calls: [pay("ann", 1), pay("bob", "two")] }, { calls: [reordered, pay("bob", 2)] });
    expect(await paid(QWEN)).toEqual([pay("ann", 1), pay("bob", 2)]);
  });
});

test("a call that an answer only quotes is not stopped, streamed or forced", async () => {
  const content = `{"name": "write_file", "arguments": ${WRONG_KEY_FIRST}}\nThat is the wrong shape.`;
  edge.origin.play({ content, hold: { after: "value40", until: new Promise((resolve) => setTimeout(resolve, 200)) } });
  expect(await ask({ model: "hermes", stream: true, tool_stream: true })).toMatchObject({
    content,
    calls: [],
    generations: 1,
  });
});

test("a call that may be a quotation is still stopped if it runs on", async () => {
  const content = `{"name": "write_file", "arguments": {"path": "a",${" ".repeat(3000)}`;
  edge.origin.play({ content, finish: "length" }, { text: RIGHT });
  expect((await ask({ model: "hermes" })).calls).toEqual([writing(RIGHT)]);
});

describe("with no new generation", () => {
  test.each([
    ['{"path":"a","content":"","mode":"644"}', '{"path":"a","content":"","mode":644}', "argument_type"],
    ['{"path":"a","mode":null,"content":""}', '{"path":"a","content":""}', "null_argument"],
    ['{"arguments":{"path":"a","content":""}}', '{"path":"a","content":""}', "wrapped_arguments"],
  ])("%s becomes %s", async (written, mended, repair) => {
    edge.origin.play({ text: call("write_file", written) });
    expect(await ask()).toMatchObject({ calls: [writing(mended)], repairs: [repair], generations: 1 });
  });

  test.each([
    ["the schema declares the wrapper", { arguments: {}, path: {} }],
    ["it does not declare an inner key", { mode: {} }],
  ])("arguments stay wrapped if %s", async (_, properties) => {
    const written = '{"arguments":{"path":"a"}}';
    edge.origin.play({ text: call("write_file", written) });
    const tools = [{ function: { name: "write_file", parameters: { type: "object", properties } } }];
    expect((await ask({ tools })).calls).toEqual([writing(written)]);
  });

  test("a strict schema that cannot be checked is named", async () => {
    const parameters = { type: "object", properties: { path: { type: "string", pattern: "(?=a)" } } };
    edge.origin.play({ text: call("write_file", '{"path":"b"}') });
    const reply = await ask({ tools: [{ function: { name: "write_file", parameters, strict: true } }] });
    expect(reply).toMatchObject({ calls: [writing('{"path":"b"}')], repairs: ["schema_unchecked"] });
  });
});

describe("identical calls", () => {
  const repeated = (count) => Array(count).fill(writing('{"path":"a","content":""}'));

  test.each([
    [31, {}, 31],
    [32, {}, 1],
    [3, { finish: "length" }, 1],
  ])("%i in a row, with %j, are delivered as %i", async (count, ending, delivered) => {
    edge.origin.play({ calls: repeated(count), ...ending });
    const repairs = delivered < count ? expect.arrayContaining(["repeated_calls"]) : [];
    expect(await ask({ model: QWEN })).toMatchObject({ calls: repeated(delivered), finish: "tool_calls", repairs });
  });

  test("are meant if another call follows them to the limit", async () => {
    edge.origin.play({ calls: [...repeated(2), writing('{"path":"b')], finish: "length" });
    expect(await ask({ model: QWEN })).toMatchObject({ calls: repeated(2), finish: "length" });
  });

  test("are a loop even if they are faulty", async () => {
    edge.origin.play({ calls: Array(60).fill(writing('{"path":"a"}')) }, { calls: repeated(1) });
    expect(await ask({ model: QWEN })).toMatchObject({ calls: repeated(1), generations: 2 });
  });

  test("are all delivered with that rescue off", async () => {
    edge.origin.play({ calls: repeated(40) });
    expect((await ask({ model: "repeating" })).calls).toHaveLength(40);
  });
});

test("a reply that a content filter ended is passed on, with no call that it cut", async () => {
  edge.origin.play({ calls: [writing('{"path":"a"')], finish: "content_filter" });
  expect(await ask({ model: QWEN })).toMatchObject({ finish: "content_filter", calls: [], generations: 1 });
});

describe("streamed arguments", () => {
  const LONG = json({ content: FILE, path: "a.js" });

  /** The reply, and the pieces in which its calls' arguments came. */
  async function streamed(request) {
    const body = { model: GPT_OSS, messages: [{ role: "user", content: "Go." }], tools: [WRITE_FILE], stream: true };
    const text = await (await edge.post("/v1/chat/completions", { ...body, tool_stream: true, ...request })).text();
    const deltas = eventsOf(text).flatMap((event) => event.choices?.[0]?.delta.tool_calls ?? []);
    return { ...fromStream(text), pieces: deltas.map((delta) => delta.function.arguments).filter(Boolean) };
  }

  test.each([{}, { model: "streaming", tool_stream: undefined }])(
    "reach the client before the call ends, with %j",
    async (request) => {
      let release;
      const until = new Promise((resolve) => {
        release = resolve;
      });
      edge.origin.play({ text: call("write_file", LONG), hold: { after: "// end", until } });
      const body = { model: GPT_OSS, messages: [{ role: "user", content: "Go." }], tools: [WRITE_FILE], stream: true };
      const response = await edge.post("/v1/chat/completions", { ...body, tool_stream: true, ...request });
      let text = "";
      for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
        text += piece;
        if (text.includes("value60")) release();
      }
      expect(fromStream(text)).toMatchObject({ calls: [writing(LONG)], finish: "tool_calls" });
    },
  );

  test.each([
    ["a short call", {}, '{"path":"a","content":"b"}'],
    ["a client that did not ask", { tool_stream: undefined }, LONG],
    ["a client that declines its model's default", { model: "streaming", tool_stream: false }, LONG],
  ])("are not for %s", async (_, request, text) => {
    edge.origin.play({ text: call("write_file", text) });
    expect((await streamed(request)).pieces).toEqual([text]);
  });

  test("never hold a wrong key, and go on from the text that was sent", async () => {
    edge.origin.play({ text: call("write_file", json({ content: FILE, file: "a.js" })) }, { text: '{"path":"a.js"}' });
    const { pieces, finish } = await streamed();
    expect({ sent: pieces.join(""), finish }).toEqual({ sent: LONG, finish: "tool_calls" });
  });

  test.each([
    [GPT_OSS, { text: call("write_file", LONG) }, ({ prompt }) => prompt.split(callHeader("write_file"))[1]],
    ["hermes", { calls: [writing(LONG)] }, (ask) => appendedTo(ask).split('"arguments": ')[1]],
  ])("go on across a failover on %s", async (model, first, begunIn) => {
    const closer = model === GPT_OSS ? "<|call|>" : "}\n</tool_call>";
    edge.origin.play({ ...first, fault: { after: "value70", kind: "end" } }, (ask) => ({
      text: LONG.slice(begunIn(ask).length) + closer,
    }));
    expect(await streamed({ model })).toMatchObject({ calls: [writing(LONG)], repairs: ["failover"] });
  });

  test.each([
    ["the limit cuts the call", { max_tokens: 900 }, [{ text: call("write_file", LONG) }]],
    [
      "the origin breaks for good",
      {},
      [{ text: call("write_file", LONG), fault: { after: "value70", kind: "end" } }, { status: 500 }],
    ],
    [
      "a strict call stays wrong",
      { tools: [STRICT] },
      [{ text: call("write_file", json({ content: FILE })) }, { text: "{}" }],
    ],
    [
      "a chat origin writes another call in its place",
      { model: QWEN },
      [{ calls: [writing(LONG)], fault: { after: "value70", kind: "end" } }, { calls: [writing(RIGHT)] }],
    ],
  ])("end in an error, with no closing brace, if %s", async (_, request, plays) => {
    edge.origin.play(...plays);
    const { error, finish, pieces } = await streamed(request);
    expect(error.message).toBeDefined();
    expect(finish).toBeFalsy();
    expect(pieces.join("").length).toBeGreaterThan(1024);
    expect(LONG.slice(0, -1).startsWith(pieces.join(""))).toBe(true);
  });

  test("are mended where parallel calls are off, though a valid call follows", async () => {
    edge.origin.play(
      { calls: [writing(json({ content: FILE })), writing('{"path":"b","content":""}')] },
      { text: '{"path":"a.js"}' },
    );
    expect((await streamed({ model: "hermes", parallel_tool_calls: false })).calls).toEqual([writing(LONG)]);
  });

  test("that went out whole are shown to a chat origin as accepted, after a break in the next call", async () => {
    const next = writing('{"path":"b","content":""}');
    edge.origin.play({ calls: [writing(LONG), next], fault: { after: '"b', kind: "end" } }, { calls: [next] });
    expect((await streamed({ model: QWEN })).calls).toEqual([writing(LONG), next]);
    expect(edge.origin.asks[1].body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  });

  test("end in the model's own JSON if a tool that is not strict stays without a member", async () => {
    edge.origin.play({ text: call("write_file", json({ content: FILE })) }, { text: "{}" });
    expect(await streamed()).toMatchObject({ calls: [writing(json({ content: FILE }))], finish: "tool_calls" });
  });
});
