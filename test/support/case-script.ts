// Turns a case of test/cases into a script for the scripted vLLM. docs/architecture.md describes a case's fields.
import { GPT_OSS, QWEN, refusal } from "../../src/cli/scripted/vllm.ts";

const ASSISTANT = "<|start|>assistant";
const REPEATS = 3000;

/** The models that cases name. */
export const CASE_MODELS = [
  { id: GPT_OSS, max_model_len: 131072 },
  { id: "short-context", root: GPT_OSS, max_model_len: 2000 },
  { id: QWEN, max_model_len: 40960, lacksHarmony: true },
  { id: "deepseek-ai/DeepSeek-R1", max_model_len: 40960, lacksHarmony: true, opensThink: true },
];

export function requestOf({ origin, request }) {
  return { model: origin ? QWEN : GPT_OSS, ...request };
}

/** A chat reply as cases write it, as a play. */
export function chatPlay({ reasoning, reasoning_field, content, tool_calls, finish_reason }) {
  return { reasoning, reasoningField: reasoning_field, content, calls: tool_calls, finish: finish_reason };
}

/** What is left of the first of `texts` that the end of a Harmony prompt has begun. */
export function restOfAny(texts, prompt) {
  const messages = prompt.split(ASSISTANT);
  for (let from = 1; from < messages.length; from++) {
    const begun = messages.slice(from).join(ASSISTANT);
    const whole = texts.find((text) => text.startsWith(begun));
    if (whole) return whole.slice(begun.length);
  }
  return undefined;
}

function firstPlay({ origin, output, repeat = "", finish }) {
  return origin ? chatPlay(origin) : { text: output + repeat.repeat(REPEATS), finish };
}

/** The strictest of vLLM's gates turns a grammar on only inside a message on the final channel. */
function harmonyFollowUp({ forced, then = [], expect }, { body, prompt }) {
  const isConstrained =
    body.structured_outputs && prompt.split("<|end|>").at(-1).includes("<|channel|>final<|message|>");
  return { text: isConstrained ? `${forced ?? expect.content}<|return|>` : (restOfAny(then, prompt) ?? "<|return|>") };
}

function chatFollowUp({ origin, forced, then = [] }, { body }) {
  const begun = body.continue_final_message && body.messages.at(-1).content;
  if (begun && origin.content?.startsWith(begun)) return { content: origin.content.slice(begun.length) };
  const name = body.tool_choice?.function?.name;
  return name && forced ? { calls: [{ name, arguments: forced }] } : chatPlay(then[0] ?? origin);
}

function faultPlay({ status, body, kind, after }) {
  if (status) return { status, body };
  if (kind !== "rejected") return { fault: { kind, after } };
  const event = JSON.stringify(refusal(400, "Grammar error: unsupported schema").body);
  return { stream: async (response) => void response.end(`data: ${event}\n\ndata: [DONE]\n\n`) };
}

/** The script for one run of a case. `extra` is added to each play. */
export function scriptOf(testCase, extra = {}) {
  const { origin, fault, request } = testCase;
  const followUp = origin ? chatFollowUp : harmonyFollowUp;
  let asks = 0;
  return (ask) => {
    const isFirst = asks++ < (request.n ?? 1);
    const play = isFirst ? firstPlay(testCase) : followUp(testCase, ask);
    return { ...play, ...extra, ...(fault && (isFirst || fault.always) && faultPlay(fault)) };
  };
}
