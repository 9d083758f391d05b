// A made-up family that no built-in format knows, on a vLLM that was started with no parser flags.
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { NO_PARSER } from "./template-model.ts";

export const STOP = "<|over|>";
const REPLY = "<|speaker|>assistant\n";

export const pondered = (text) => `<ponder>\n${text}\n</ponder>\n\n`;

export function deed(name, values) {
  const bare = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const slots = Object.entries(values).map(([key, value]) => `<slot>${key}</slot><fill>${bare(value)}</fill>\n`);
  return `<deed>${name}\n${slots.join("")}</deed>`;
}

/** The same family, as an operator would describe it. */
export const DESCRIPTION = {
  think: { open: "<ponder>", close: "</ponder>", afterOpen: "\n", afterClose: "\n\n" },
  stopTokens: [STOP],
  calls: [
    {
      syntax: "named",
      separator: "\n",
      open: "<deed>",
      end: "\n",
      arguments: { syntax: "tagged", open: "<slot>", end: "</slot>", valueOpen: "<fill>", close: "</fill>\n" },
      close: "</deed>",
    },
  ],
};

export function unknownTemplate({ messages, tools, add_generation_prompt: opensTurn = true }) {
  const printed = messages.map(({ role, content, reasoning, tool_calls = [] }) => {
    const calls = tool_calls.map(({ function: call }) => deed(call.name, JSON.parse(call.arguments)));
    const text = typeof content === "string" ? content : "";
    return `<|speaker|>${role}\n${reasoning ? pondered(reasoning) : ""}${text}${calls.join("\n")}${STOP}\n`;
  });
  const listed = tools ? `<|speaker|>tools\n${JSON.stringify(tools)}${STOP}\n` : "";
  return listed + printed.join("") + (opensTurn ? REPLY : "");
}

/** The options of an origin whose one model, `m`, has a name that says nothing. */
export function unknownOrigin(template = unknownTemplate) {
  const sample = ({ body }) =>
    body.tools && body.tool_choice !== "none"
      ? refusal(400, NO_PARSER)
      : { content: "<ponder>", split: (text) => [text] };
  return { ownedBy: "vllm", models: [{ id: "m", root: "/models/current", max_model_len: 40960, template }], sample };
}

/** What a raw prompt has after the template. */
export const begunIn = ({ prompt }) => prompt.slice(prompt.lastIndexOf(REPLY) + REPLY.length);
