// Model output and client text that are rich in whatever a parser might trip on.
import fc from "fast-check";
import { answer, call, callHeader, NEXT, preamble, think, WEATHER } from "./harmony.ts";

export const TOOLS = [WEATHER, { type: "function", function: { name: "run" } }];
export const CONTROL_TOKEN =
  /<\|(start|end|message|channel|constrain|call|return|endoftext|startoftext|endofprompt|reserved_20\d{4})\|>/;

/** Stands in reasoning only, so that it shows if reasoning leaks. */
export const SECRET = "§";

const TOKENS = [
  "start",
  "end",
  "message",
  "channel",
  "constrain",
  "call",
  "return",
  "endoftext",
  "reserved_200013",
].map((name) => `<|${name}|>`);
const HEADER_WORDS = [
  "assistant",
  "analysis",
  "commentary",
  "final",
  " to=",
  "to=",
  "functions.",
  "get_weather",
  "run",
  "nope",
  "json",
  " json",
  "user",
];
const JSON_BITS = [
  '{"city":"Oslo"}',
  "{",
  "}",
  "[",
  "]",
  '"',
  "'",
  ":",
  ",",
  "\\",
  '"city"',
  "1e3",
  "null",
  "```",
  "`",
];
const TEXT_BITS = [
  " ",
  "\n",
  ".",
  "…",
  "\u200b",
  "\u200b".repeat(3),
  "Hello",
  " world",
  "é漢👩‍👧",
  "<",
  "<|",
  "|>",
  "END",
  " ".repeat(130),
  "word ".repeat(60),
];
const MARKUP = [
  "<think>",
  "</think>",
  "<tool_call>",
  "</tool_call>",
  "<function=run>",
  "</function>",
  "<parameter=a>",
  "</parameter>",
  "<|im_end|>",
  "<tool_response>",
  "to=functions.",
  "run<arg_key>a</arg_key><arg_value>",
  "</arg_value>",
];
const MESSAGES = [
  think("Hm."),
  preamble("Wait."),
  answer("Yes."),
  NEXT,
  callHeader("get_weather"),
  call("run", "{}"),
  "<|channel|>final<|message|>",
];
const CALLS = [
  '{"name":"get_weather","arguments":{"city":"Oslo"}}',
  '[{"name":"run","parameters":{}}]',
  '{"name":"nope"}',
];

const soup = (...lists) =>
  fc
    .array(fc.oneof(...lists.map((list) => fc.constantFrom(...list))), { maxLength: 30, size: "max" })
    .map((parts) => parts.join(""));

const secretThought = soup(HEADER_WORDS, JSON_BITS, [SECRET, " "]);

/** Anything at all, after some well-formed reasoning that holds the secret. */
export const harmonyOutput = fc
  .tuple(fc.option(secretThought), soup(TOKENS, HEADER_WORDS, JSON_BITS, TEXT_BITS, MESSAGES, MESSAGES))
  .map(([thought, rest]) => (thought === null ? "" : think(SECRET + thought)) + rest);

export const chatReply = fc.record({
  reasoning: fc.oneof(
    fc.constant(""),
    soup(CALLS, JSON_BITS, MARKUP),
    secretThought.map((thought) => SECRET + thought),
  ),
  content: soup(MARKUP, MARKUP, CALLS, JSON_BITS, TEXT_BITS, MESSAGES),
  tool_calls: fc.array(fc.record({ name: fc.constantFrom("run", "Get-Weather", "nope"), arguments: soup(JSON_BITS) }), {
    maxLength: 1,
  }),
  finish_reason: fc.constantFrom("stop", "stop", "length"),
});

export const brokenArguments = soup(JSON_BITS, JSON_BITS, [
  '{"a":',
  '"b":',
  '"x"',
  "'y'",
  "7",
  " ",
  "True",
  "\n",
  "//",
]);

export const clientText = fc.oneof(
  soup(TOKENS, TEXT_BITS, ["end", "start", "|", ">", "<|reserved_"]),
  fc.string({ unit: "binary" }),
);

export const request = fc.record({
  tools: fc.constant(TOOLS),
  tool_choice: fc.constantFrom("auto", "auto", "none", "required", { function: { name: "get_weather" } }),
  response_format: fc.constantFrom(null, null, null, { type: "json_object" }),
  stop: fc.constantFrom(null, null, "END"),
});

/** Runs and seed. CI's are few and fixed; `npm run fuzz` sets a time instead, and leaves the seed to chance. */
export function runs(count) {
  const seconds = Number(process.env.FUZZ_SECONDS);
  return seconds
    ? { numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: seconds * 1000 }
    : { numRuns: count, seed: 1 };
}
