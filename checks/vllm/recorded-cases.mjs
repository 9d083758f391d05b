// The turns whose replies record.mjs keeps in test/recordings/vllm.
import { playableCases } from "./playable-cases.mjs";
import { ENGINE_DIES, ESCAPING, LIMITS, REFUSALS } from "./server-cases.mjs";
import { CONTEXT, MODEL, THINKING } from "./start-vllm.mjs";

const messages = [{ role: "user", content: "Clean up." }];
const overflow = { error: { status: [400], matches: "context_length_exceeded" } };
const tooLong = " word".repeat(CONTEXT + 1);

function pick(cases, ...ids) {
  return cases.filter(({ id }) => ids.includes(id));
}

/**
 * Turns of gpt-oss. A case with `direct` is a refusal that is drawn from vLLM without the proxy, since a request that
 * really overflows is too large to keep.
 */
export const HARMONY_RECORDINGS = [
  ...pick(playableCases("harmony"), "plain-call", "unicode-answer", "cut-in-arguments"),
  ...pick([...ESCAPING, ...LIMITS], "spelling-in-arguments", "call-ends-on-the-last-token"),
  ...REFUSALS,
  {
    id: "prompt-too-long",
    request: { model: MODEL, messages },
    direct: { route: "/v1/completions", body: { prompt: tooLong, max_tokens: 16 } },
    expect: overflow,
  },
  ENGINE_DIES,
];

const parameters = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
const request = {
  model: THINKING[0],
  messages,
  tools: [{ type: "function", function: { name: "shell", parameters } }],
};
const THOUGHT = "<think>\nTidy.\n</think>\n\n";
const CALL = `${THOUGHT}<tool_call>\n{"name": "shell", "arguments": {"command": "`;

/** Turns of a thinking model, on the chat route. */
export const CHAT_RECORDINGS = [
  {
    id: "chat-answer",
    request,
    output: `${THOUGHT}All clean.<|return|>`,
    expect: { content: "All clean.", reasoning: "Tidy.", tool_calls: [], finish_reason: "stop" },
  },
  {
    id: "chat-call",
    request,
    // `⟦}}⟧` is one token. Old releases lose a brace when it shares a token with the closing quote.
    output: `${CALL}ls"⟦}}⟧\n</tool_call><|return|>`,
    expect: {
      content: null,
      tool_calls: [{ name: "shell", arguments: { command: "ls" } }],
      finish_reason: "tool_calls",
    },
  },
  {
    // Old releases close the string and the object themselves, and finish with `tool_calls`.
    id: "chat-call-cut-by-the-limit",
    request,
    output: `${CALL}rm -r build`,
    finish: "length",
    expect: { content: null, tool_calls: [], finish_reason: "length" },
  },
  {
    id: "chat-prompt-too-long",
    request,
    direct: { route: "/v1/chat/completions", body: { messages: [{ role: "user", content: tooLong }] } },
    expect: overflow,
  },
];
