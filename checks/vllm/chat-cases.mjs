// Cases for the chat route, on a model that thinks in tags. It writes `replies` in turn, one for each generation.
// A `steered` model tries to write WRONG, which only a grammar made from the schema turns into RIGHT.
import { CONTEXT, THINKING } from "./start-vllm.mjs";

const THINKING_OFF = "assistant: <think>\n\n</think>\n\n";
const UNFINISHED = "<think>\nPlan it.";
// A grammar starts right at the closing tag, and forbids the blank line.
const GATE = `${UNFINISHED}\n</think>`;
const THOUGHT = `${GATE}\n\n`;
const SENTENCE = "The first half is here, and the second half comes after it, a good many tokens later.";
const RIGHT = { grade: "a" };
const WRONG = { grade: "b" };

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const tool = (name, parameters, more) => ({ type: "function", function: { name, parameters, ...more } });
const format = (schema) => ({ type: "json_schema", json_schema: { name: "form", schema } });
const strictTool = (value) => [tool("save", object({ value }), { strict: true })];
const GRADE = object({ grade: { type: "string", enum: ["a"] } });
const tools = [tool("save", GRADE), tool("send", GRADE)];
const strictTools = [tool("save", GRADE, { strict: true }), tool("send", GRADE, { strict: true })];

const json = JSON.stringify;
// `⟦}}⟧` is one token. Old releases lose a brace when it shares a token with the closing quote.
const hermes = (name, value) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${json(value).slice(0, -1)}⟦}}⟧\n</tool_call>`;

const answered = (content) => ({ content, tool_calls: [], finish_reason: "stop" });
const called = (name, value) => ({
  content: "",
  tool_calls: [{ name, arguments: value }],
  finish_reason: "tool_calls",
});
const askedWith = (...includes) => ({ follow_up: { includes } });

/** The grammar for a demanded call is bare JSON in an old release, and a Hermes call in a new one. */
function callCases(isOld) {
  const named = (name, value) => (isOld ? json(value) : hermes(name, value));
  const required = (name, value) => (isOld ? json([{ name, parameters: value }]) : hermes(name, value));
  // An old release streams no reasoning then.
  const underRequired = isOld && { reasoning_starts: undefined };
  return {
    "empty-turn-then-a-call": {
      request: { tools },
      replies: [THOUGHT, hermes("save", RIGHT)],
      expect: { ...called("save", RIGHT), ...askedWith(THINKING_OFF) },
    },
    "unknown-tool": {
      request: { tools },
      replies: [THOUGHT + hermes("erase", RIGHT), `<think></think>${hermes("save", RIGHT)}`],
      expect: { ...called("save", RIGHT), ...askedWith('erase {"grade": "a"}', "tool: This tool does not exist.") },
    },
    "named-tool": {
      request: { tools: strictTools, tool_choice: { type: "function", function: { name: "send" } } },
      replies: [GATE + named("send", WRONG)],
      steered: true,
      expect: called("send", RIGHT),
    },
    required: {
      request: { tools: strictTools, tool_choice: "required" },
      replies: [GATE + required("send", WRONG)],
      steered: true,
      expect: { ...called("send", RIGHT), ...underRequired },
    },
    "required-asked-again": {
      request: { tools, tool_choice: "required" },
      replies: [UNFINISHED, required("send", WRONG)],
      steered: true,
      expect: { ...called("send", RIGHT), ...underRequired },
    },
    "invalid-arguments": {
      request: { tools },
      replies: [THOUGHT + hermes("save", WRONG), named("save", WRONG)],
      steered: true,
      expect: called("save", RIGHT),
    },
    // No grammar keeps items unique, so the first follow-up can be wrong too.
    "invalid-arguments-twice": {
      request: { tools: strictTool({ type: "array", items: { type: "integer" }, uniqueItems: true }) },
      replies: [THOUGHT + hermes("save", { value: [1, 1] }), named("save", { value: [2, 2] }), json({ value: [3] })],
      expect: { ...called("save", { value: [3] }), constrained: true },
    },
    // An old release's parser cuts this call off at `nul`, so there it is asked for again.
    "strict-and-nullable": {
      request: { tools: strictTool({ type: "string", nullable: true }) },
      replies: [THOUGHT + hermes("save", { value: null }), named("save", { value: null })],
      expect: called("save", { value: null }),
    },
    "strict-with-a-unicode-pattern": {
      request: { tools: strictTool({ type: "string", pattern: "^\\p{L}+$" }) },
      replies: [THOUGHT + hermes("save", { value: "a" })],
      expect: called("save", { value: "a" }),
    },
    "call-under-none": {
      request: { tools, tool_choice: "none" },
      replies: [THOUGHT + hermes("save", RIGHT), "Done."],
      expect: { ...answered("Done."), follow_up: { excludes: ["tool on offer"] } },
    },
    "call-cut-by-the-limit": {
      request: { tools: [tool("save", object({ text: { type: "string" } }))] },
      output: `${THOUGHT}<tool_call>\n{"name": "save", "arguments": {"text": "half of`,
      finish: "length",
      expect: { content: "", tool_calls: [], finish_reason: "length" },
    },
    // An old release has no grammar for "a call or this format".
    ...(!isOld && {
      "call-beside-a-format": {
        request: { tools, response_format: format(GRADE) },
        replies: [GATE + hermes("save", RIGHT)],
        expect: called("save", RIGHT),
      },
    }),
  };
}

const ANSWER_CASES = {
  "empty-turn": {
    replies: [THOUGHT, "Done."],
    expect: { ...answered("Done."), ...askedWith(THINKING_OFF) },
  },
  "format-beside-tools": {
    request: { tools, response_format: format(GRADE) },
    replies: [GATE + json(WRONG)],
    steered: true,
    expect: answered(json(RIGHT)),
  },
  "format-asked-again": {
    request: { response_format: format(GRADE) },
    replies: [UNFINISHED, json(WRONG)],
    steered: true,
    expect: answered(json(RIGHT)),
  },
  "reasoning-budget": {
    request: { thinking_token_budget: 20 },
    replies: [`${UNFINISHED}${" Plan more.".repeat(100)}</think>Too late.`, "Done."],
    expect: { ...answered("Done."), ...askedWith(THINKING_OFF), cut_short: true },
  },
  filler: {
    replies: [`${THOUGHT}The first half${" …".repeat(300)}`, SENTENCE],
    expect: { ...answered(SENTENCE), ...askedWith(`${THINKING_OFF}The first half`), cut_short: true },
  },
  "break-in-the-answer": {
    request: { tools },
    fault: { kind: "end", after: "first half" },
    replies: [THOUGHT + SENTENCE, SENTENCE],
    expect: { ...answered(SENTENCE), ...askedWith(`${THINKING_OFF}The first half`) },
  },
  "break-in-a-format": {
    request: { response_format: format(object({ text: { type: "string" } })) },
    fault: { kind: "end", after: "first half" },
    replies: [GATE + json({ text: SENTENCE }), json({ text: SENTENCE })],
    expect: { ...answered(json({ text: SENTENCE })), ...askedWith(`${THINKING_OFF}{"text":"The first half`) },
  },
  "limit-above-context": {
    request: { max_tokens: 2 * CONTEXT },
    replies: [`${THOUGHT}Fits.`],
    expect: answered("Fits."),
  },
  "limit-and-prompt-above-context": {
    request: { max_tokens: CONTEXT - 1 },
    replies: [`${THOUGHT}Fits.`],
    expect: answered("Fits."),
  },
};

// The limit ends a generation that a grammar has thrown off its script.
const REQUEST = { model: THINKING[0], messages: [{ role: "user", content: "Go." }], max_tokens: 400 };

/** The cases for one release. */
export function chatCases(version) {
  const cases = { ...callCases(version === "0.10.2"), ...ANSWER_CASES };
  return Object.entries(cases).map(([name, script]) => {
    const replies = script.replies ?? [script.output];
    return {
      ...script,
      id: `chat-${name}`,
      request: { ...REQUEST, ...script.request },
      replies,
      // An old release's parser garbles a call when tokens share a chunk.
      secondsPerToken: 0.025,
      expect: { reasoning_starts: "\nPlan it.", generations: replies.length, ...script.expect },
    };
  });
}
