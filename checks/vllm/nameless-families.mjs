// Families that are served under a name that says nothing, and with no parser flags, so that the proxy has only their
// templates to go by. The writers follow those templates, and share nothing with the product's.
import { bare, each, inside, members, spaced } from "./families.mjs";

const MODEL = "acme/model-7";

const tagPair = (name) => [`<${name}>`, `</${name}>`];
const horizonArgument = (key, value) =>
  `<ifm|arg_key>${key}</ifm|arg_key>\n<ifm|arg_value>${bare(value)}</ifm|arg_value>\n`;
const museParameter = (key, value) => `<atem:parameter name="${key}">${bare(value)}</atem:parameter>\n`;

/** Solar's prompt asks the model to make up an id of ten letters and digits. */
const solarId = (index) => `k3x9q0w7a${index}`;
const solarCall = (call, index) =>
  `<|tool_call:begin|>${solarId(index)}<|tool_call:name|>${call.name}<|tool_call:args|>${spaced(call.arguments)}<|tool_call:end|>`;

/** The `write` of a family whose turn is a row of messages. `calls` gives a list of them, and `last` what ends the row. */
function inMessages({ think, answer, calls, between, last = () => "" }) {
  return ({ reasoning, content, tool_calls: made }) => {
    const messages = [reasoning !== undefined && think(reasoning), content && answer(content), made && calls(made)];
    return messages.filter(Boolean).flat().join(between) + last(made);
  };
}

/**
 * With the fields of `FAMILIES`. `builtIn` names the product's description of a family, and the others have none.
 * `markers.otherEnds` are further stop tokens. A follow-up may give the calls so far other ids than the model did, and
 * `withOwnIds` puts the model's back, so that it finds its place in its text. `asPrompted` closes a thought with
 * the marker that fits the one which the prompt opened.
 */
export const NAMELESS_FAMILIES = {
  "learned-horizon": {
    model: MODEL,
    template: "IFM-K2-Horizon",
    // Left to itself vLLM gives this template each text as a list of parts, which it prints as nothing.
    flags: ["--chat-template-content-format", "string"],
    markers: {
      start: "<|ifm|begin_of_text|>",
      end: "<|ifm|im_end|>",
      special: [
        ...["<|ifm|begin_of_text|>", "<|ifm|im_start|>"],
        ...["think", "think_fast", "think_faster"].flatMap((name) => tagPair(`ifm|${name}`)),
        ...["tool_calls", "tool_call", "arg_key", "arg_value"].flatMap((name) => tagPair(`ifm|${name}`)),
      ],
      plain: [],
    },
    thought: tagPair("ifm|think"),
    think: (text) => `${text}</ifm|think>`,
    asPrompted: (text, prompt) => text.replace("</ifm|think>", `</${/<(ifm\|think\w*)>\n$/.exec(prompt)[1]}>`),
    gap: "",
    calls: inside(
      "<ifm|tool_calls>\n",
      each((call) => `<ifm|tool_call>${call.name}\n${members(call.arguments, horizonArgument)}</ifm|tool_call>\n`),
      "</ifm|tool_calls>",
    ),
  },
  "learned-solar": {
    model: MODEL,
    template: "upstage-Solar-Open-100B",
    markers: {
      // The template never prints this. `<|end|>` cannot be the stop token, since it also ends the thought.
      end: "<|flush|>",
      otherEnds: ["<|calls|>"],
      special: [
        ...["<|begin|>", "<|end|>", "<|think|>", "<|content|>", "<|tool_calls|>", "<|tool_response|>"],
        ...["tools", "tool"].flatMap((name) => [`<|${name}:begin|>`, `<|${name}:end|>`]),
        ...["begin", "name", "args", "end"].map((part) => `<|tool_call:${part}|>`),
        ...["begin", "name", "result", "end"].map((part) => `<|tool_response:${part}|>`),
      ],
      plain: [],
    },
    thought: ["<|think|>", "<|end|>"],
    withOwnIds(begun) {
      let index = 0;
      return begun.replace(/(?<=<\|tool_call:begin\|>)\w+(?=<\|tool_call:name\|>)/g, () => solarId(index++));
    },
    write: inMessages({
      think: (text) => `<|think|>${text}`,
      answer: (text) => `<|content|>${text}`,
      calls: (calls) => [`<|tool_calls|>${each(solarCall)(calls)}`],
      between: "<|end|><|begin|>assistant",
      last: (calls) => (calls ? "<|calls|>" : "<|end|>"),
    }),
  },
  muse: {
    model: MODEL,
    builtIn: "muse",
    template: "muse-glimmer",
    markers: {
      start: "<|begin_of_text|>",
      end: "<|eot|>",
      special: ["<|begin_of_text|>", "<|start|>", "<|message|>", "<|eom|>"],
      plain: [],
    },
    thought: [" to=self<|message|>", "<|eom|>"],
    write: inMessages({
      think: (text) => ` to=self<|message|>${text}`,
      answer: (text) => ` to=user<|message|>${text}`,
      calls: (calls) =>
        calls.map(
          (call) =>
            ` to=${call.name}<|message|><atem:function_calls>\n<atem:invoke name="${call.name}">\n${members(call.arguments, museParameter)}</atem:invoke>\n</atem:function_calls>`,
        ),
      between: "<|eom|><|start|>assistant",
    }),
  },
  inkling: {
    model: MODEL,
    builtIn: "inkling",
    template: "thinkingmachines-Inkling",
    markers: {
      end: "<|content_model_end_sampling|>",
      special: [
        ...["user", "model", "system", "tool"].map((role) => `<|message_${role}|>`),
        ...["text", "thinking", "xml", "invoke_tool_json"].map((kind) => `<|content_${kind}|>`),
        "<|end_message|>",
      ],
      plain: [],
    },
    thought: ["<|content_thinking|>", "<|end_message|>"],
    write: inMessages({
      think: (text) => `<|content_thinking|>${text}`,
      answer: (text) => `<|content_text|>${text}`,
      calls: (calls) =>
        calls.map(
          ({ name, arguments: args }) => `${name}<|content_invoke_tool_json|>${JSON.stringify({ name, args })}`,
        ),
      between: "<|end_message|><|message_model|>",
      last: () => "<|end_message|>",
    }),
  },
};
