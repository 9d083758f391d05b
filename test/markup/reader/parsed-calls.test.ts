import { expect, test } from "vitest";
import { delta, fold, readerFor } from "../read-reply.ts";

const part = (index, name, text, id = undefined) =>
  delta({ toolCalls: [{ index, id, function: { name, arguments: text } }] });
const read = (deltas, finish = "stop") => fold(readerFor("generic").read([...deltas, delta({ finish })])).reply;

const OSLO = 'book {"city":"Oslo"}';
const ROME = 'book {"city":"Rome"}';

test.each([
  ["a name in parts", [part(0, "bo", ""), part(0, "ok", ""), part(0, null, '{"city":"Oslo"}')], [OSLO]],
  ["the name in every delta", [part(0, "book", '{"city"'), part(0, "book", ':"Oslo"}')], [OSLO]],
  [
    "a new id in every delta",
    [part(0, "book", "", "a"), part(0, "book", '{"city"', "b"), part(0, "book", ':"Oslo"}', "c")],
    [OSLO],
  ],
  ["arguments as an object", [part(0, "book", { city: "Oslo" })], [OSLO]],
  ["the name last", [part(0, null, '{"city":"Oslo"}'), part(0, "book", "")], [OSLO]],
  ["an empty delta", [part(0, "book", '{"city":"Oslo"}'), part(1, null, "")], [OSLO]],
  [
    "one index for all",
    [part(0, "book", '{"city":"Oslo"}', "a"), part(0, "book", '{"city":"Rome"}', "b")],
    [OSLO, ROME],
  ],
  [
    "no index and no id",
    [part(undefined, "book", '{"city":"Oslo"}'), part(undefined, "book", '{"city":"Rome"}')],
    [OSLO, ROME],
  ],
  [
    "one index for calls with no arguments",
    [part(0, "clock", "", "a"), part(0, "book", "", "b")],
    ["clock {}", "book {}"],
  ],
  [
    "two calls interleaved",
    [part(0, "book", '{"city":'), part(1, "book", '{"city":'), part(1, null, '"Rome"}'), part(0, null, '"Oslo"}')],
    [OSLO, ROME],
  ],
  [
    "arguments under another index",
    [
      part(1, "book", "", "a"),
      part(0, null, '{"city":"Oslo"}'),
      part(1, "book", "", "b"),
      part(1, null, '{"city":"Rome"}'),
    ],
    [OSLO, ROME],
  ],
  ["empty arguments, then the real ones elsewhere", [part(1, "book", "{}"), part(0, null, '{"city":"Oslo"}')], [OSLO]],
  [
    "arguments sent again before their end",
    [part(0, "book", '{"city":"Oslo"'), part(0, null, '{"city": "Oslo"}')],
    [OSLO],
  ],
  ["arguments sent again after it", [part(0, "book", '{"city":"Oslo"}'), part(0, null, '{"city":"Oslo"}')], [OSLO]],
  [
    "all the text so far in each delta",
    ['{"ci', '{"city":"O', '{"city":"Oslo"}'].map((text) => part(0, "book", text)),
    [OSLO],
  ],
  ["empty arguments after the real ones", [part(0, "book", '{"city":"Oslo"}'), part(0, null, "{}")], [OSLO]],
  [
    "an inner object that opens as the outer did",
    [part(0, "write", '{"mode":'), part(0, null, '{"mode":1}'), part(0, null, "}")],
    ['write {"mode":{"mode":1}}'],
  ],
  [
    "two objects that differ",
    [part(0, "book", '{"city":"Oslo"}'), part(0, null, '{"city":"Rome"}')],
    ["book unreadable"],
  ],
])("%s", (_, deltas, calls) => {
  expect(read(deltas).calls).toEqual(calls);
});

test.each([
  ["book<arg_key>city</arg_key><arg_value>Oslo</arg_value>", "{}"],
  ["book<arg_key>city</arg_key><arg_value>Oslo</arg_value>", '{"nights":2}'],
  ["book\n<parameter=city>\nOslo", '{"nights":2}'],
  ['book(city="Oslo")', ""],
  ['book{"city":"Oslo"}', "{}"],
  ["book Oslo", "{}"],
])("arguments in the name %j are not thrown away, leaving %s", (name, text) => {
  expect(read([part(0, name, text)]).calls).toEqual(["book unreadable"]);
});

test.each(["clock</arg_value>", "clock()", "clock<|channel|>commentary", "functions.clock", '"clock"'])(
  "%j holds no arguments",
  (name) => {
    expect(read([part(0, name, "{}")]).calls).toEqual(["clock {}"]);
  },
);

test("a call is passed on when the next begins, and the last is not trusted at the limit", () => {
  const deltas = [part(0, "book", '{"city":"Oslo"}'), delta({ content: "\n" }), part(1, "book", '{"city":"Ro"}')];
  const pieces = readerFor("generic").read(deltas);
  expect(pieces.map(({ type }) => type).filter((type) => type !== "raw")).toEqual([
    "open",
    "arguments",
    "call",
    "close",
    "open",
    "arguments",
  ]);
  expect(read(deltas, "length")).toMatchObject({ content: "", calls: [OSLO], repairs: ["call_cut"] });
});

test("text in the middle of a call follows it", () => {
  const deltas = [
    part(0, "book", '{"city":'),
    delta({ content: "One " }),
    part(0, null, '"Oslo"}'),
    delta({ content: "moment." }),
  ];
  expect(read(deltas)).toMatchObject({ content: "One moment.", calls: [OSLO] });
});

test("a call that is both parsed and left in the content comes once", () => {
  const markup = delta({ content: '<tool_call>{"name":"book","arguments":{"city":"Oslo"}}</tool_call>' });
  const parsed = part(0, "book", '{"city": "Oslo"}');
  expect(read([markup, parsed]).calls).toEqual([OSLO]);
  expect(read([parsed, markup]).calls).toEqual([OSLO]);
});

test.each(["<tool_call>\n", "\n</tool_call>", "<｜DSML｜tool_calls>\n</｜DSML｜tool_calls>", "</minimax:tool_call>"])(
  "%j, left beside a parsed call, is not content",
  (content) => {
    const reply = read([delta({ content }), part(0, "book", '{"city":"Oslo"}')]);
    expect({ ...reply, content: reply.content.trim() }).toMatchObject({ content: "", calls: [OSLO] });
  },
);
