// A scripted vLLM that says what it is, and so is asked to render its template and to go on from a raw prompt.
import { refusal } from "../../src/cli/scripted/vllm.ts";

export const HERMES = "Qwen/Qwen3-8B";
export const QWEN_XML = "Qwen/Qwen3-Coder-30B";
export const NO_PARSER = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set';

const REPLY = "[assistant]\n";

/** Prints all that a request has, so that a test can see any change in it. */
export function template({ messages, tools, chat_template_kwargs: options }) {
  const printed = messages.map(({ role, ...message }) => `[${role}]${JSON.stringify(message)}\n`).join("");
  const noThinking = options?.enable_thinking === false ? "<think>\n\n</think>\n\n" : "";
  return `${JSON.stringify(tools ?? [])}\n${printed}${REPLY}${noThinking}`;
}

/** The options of an origin that serves these checkpoints, each under a name of its own. */
export function templateOrigin(checkpoints) {
  const models = Object.entries(checkpoints).map(([id, root]) => ({ id, root, max_model_len: 40960, template }));
  return { ownedBy: "vllm", models };
}

/** What a raw prompt has after the template. */
export function appendedTo({ prompt }) {
  return prompt.slice(prompt.lastIndexOf(REPLY) + REPLY.length);
}

/** A model that goes on with this turn from wherever the prompt has got to, and fails the test if that is nowhere. */
export function continuing(turn) {
  return (ask) => {
    const begun = appendedTo(ask);
    if (!turn.startsWith(begun)) return refusal(500, `The prompt ends in ${JSON.stringify(begun)}.`);
    return { text: turn.slice(begun.length) || "<|im_end|>" };
  };
}

export const thought = (text) => `<think>\n${text}\n</think>\n\n`;
export const hermesCall = (name, json) => `<tool_call>\n{"name": "${name}", "arguments": ${json}}\n</tool_call>`;

export function xmlCall(name, values) {
  const parameters = Object.entries(values).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`);
  return `<tool_call>\n<function=${name}>\n${parameters.join("")}</function>\n</tool_call>`;
}

export const WRITE_FILE = {
  type: "function",
  function: {
    name: "write_file",
    parameters: {
      type: "object",
      properties: { path: { type: "string" }, content: { type: "string" }, mode: { type: "integer" } },
      required: ["path", "content"],
      additionalProperties: false,
    },
  },
};

/** Text of about this many characters that never repeats itself. */
export function fileOf(characters) {
  let text = "";
  for (let line = 0; text.length < characters; line++) text += `const value${line} = ${line * 7};\n`;
  return `${text}// end`;
}
