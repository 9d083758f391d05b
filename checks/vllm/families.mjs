// The families that are played on real vLLM: how each is served, and how its model writes a turn. The writers share
// nothing with the product's, so that a mistake there cannot hide itself.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { installTemplates } from "../model/install.mjs";
import { CACHE, ensure, HERE, run } from "./install.mjs";
import { MODEL, TOOLS } from "./start-vllm.mjs";

/** JSON with a space after each comma and colon, as models write it. */
export function spaced(value) {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(spaced).join(", ")}]`;
  return `{${members(value, (key, member) => `${spaced(key)}: ${spaced(member)}`, ", ")}}`;
}

export function members(object, write, separator = "") {
  return Object.entries(object)
    .map(([key, value]) => write(key, value))
    .join(separator);
}

const isText = (value) => typeof value === "string";
export const bare = (value) => (isText(value) ? value : spaced(value));
export const each = (write, separator) => (calls) => calls.map(write).join(separator ?? "");
export const inside = (open, write, close) => (calls) => open + write(calls) + close;

const THINK_TAGS = ["<think>", "</think>"];
const CALL_TAGS = ["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"];
const QWEN_MARKERS = { end: "<|im_end|>", special: ["<|im_start|>"], plain: [...THINK_TAGS, ...CALL_TAGS] };
const DSML = "｜DSML｜";
/** No turn has these, but the Rust front end does not start without them. */
const DEEPSEEK_GROUNDING = ["ref", "box", "point", "polygon"].flatMap((tag) => [`<｜${tag}｜>`, `<｜/${tag}｜>`]);

const qwenParameter = (key, value) => `<parameter=${key}>\n${bare(value)}\n</parameter>\n`;
const glmArgument = (key, value) => `<arg_key>${key}</arg_key><arg_value>${bare(value)}</arg_value>`;
const dsmlParameter = (key, value) =>
  `<${DSML}parameter name="${key}" string="${isText(value)}">${bare(value)}</${DSML}parameter>\n`;
const minimaxParameter = (key, value) => `<parameter name="${key}">${bare(value)}</parameter>\n`;

function gemmaValue(value) {
  if (isText(value)) return `<|"|>${value}<|"|>`;
  if (Array.isArray(value)) return `[${value.map(gemmaValue).join(",")}]`;
  if (typeof value !== "object" || value === null) return spaced(value);
  return `{${members(value, (key, member) => `${key}:${gemmaValue(member)}`, ",")}}`;
}

/**
 * By the name of the product's format. `template` is a file of llama.cpp's, and a family with none is rendered by code
 * of vLLM's. `parsers` are for reasoning and for calls. `gap` stands between an answer and a call. `header` fits the
 * end of a prompt but for any `thought` markers. With `opensThought` the prompt has the first of those, and `think`
 * does not. `thinking` names the template's switch, which with `thinksOnRequest` is off by default.
 */
export const FAMILIES = {
  hermes: {
    model: "Qwen/Qwen3-8B",
    template: "Qwen-Qwen3-0.6B",
    markers: QWEN_MARKERS,
    parsers: ["qwen3", "hermes"],
    header: /<\|im_start\|>assistant\n/,
    thought: THINK_TAGS,
    thinking: "enable_thinking",
    think: (text) => `<think>\n${text}\n</think>\n\n`,
    gap: "\n",
    calls: each((call) => `<tool_call>\n${spaced(call)}\n</tool_call>`, "\n"),
  },
  "qwen3.5": {
    model: "Qwen/Qwen3.5-4B",
    template: "Qwen3.5-4B",
    markers: QWEN_MARKERS,
    parsers: ["qwen3", "qwen3_xml"],
    header: /<\|im_start\|>assistant\n/,
    thought: THINK_TAGS,
    opensThought: true,
    thinking: "enable_thinking",
    think: (text) => `${text}\n</think>\n\n`,
    gap: "\n\n",
    calls: each(
      (call) =>
        `<tool_call>\n<function=${call.name}>\n${members(call.arguments, qwenParameter)}</function>\n</tool_call>`,
      "\n",
    ),
  },
  glm: {
    model: "zai-org/GLM-4.7-Flash",
    template: "GLM-4.7-Flash",
    markers: {
      end: "<|user|>",
      special: ["[gMASK]", "<sop>", "<|system|>", "<|assistant|>", "<|observation|>"],
      plain: [...THINK_TAGS, ...CALL_TAGS, "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"],
    },
    parsers: ["glm47", "glm47"],
    header: /<\|assistant\|>/,
    thought: THINK_TAGS,
    opensThought: true,
    thinking: "enable_thinking",
    think: (text) => `${text}</think>`,
    gap: "",
    calls: each((call) => `<tool_call>${call.name}${members(call.arguments, glmArgument)}</tool_call>`),
  },
  "deepseek-v4": {
    model: "deepseek-ai/DeepSeek-V4-Flash",
    flags: ["--tokenizer-mode", "deepseek_v4"],
    markers: {
      end: "<｜end▁of▁sentence｜>",
      special: ["<｜begin▁of▁sentence｜>", DSML],
      plain: [...THINK_TAGS, "<｜User｜>", "<｜Assistant｜>", ...DEEPSEEK_GROUNDING],
    },
    parsers: ["deepseek_v4", "deepseek_v4"],
    header: /<｜Assistant｜>/,
    thought: THINK_TAGS,
    opensThought: true,
    thinking: "thinking",
    think: (text) => `${text}</think>`,
    gap: "\n\n",
    // This family writes its gap even where there is no answer.
    alwaysGap: true,
    calls: inside(
      `<${DSML}tool_calls>\n`,
      each(
        (call) => `<${DSML}invoke name="${call.name}">\n${members(call.arguments, dsmlParameter)}</${DSML}invoke>\n`,
      ),
      `</${DSML}tool_calls>`,
    ),
  },
  "kimi-k2": {
    model: "moonshotai/Kimi-K2-Thinking",
    // The copy of K2-Thinking's own template changes a list, which vLLM does not allow. Both prompts end alike.
    template: "moonshotai-Kimi-K2",
    // vLLM gives calls Kimi's own ids by this.
    flags: ["--hf-overrides", '{"model_type": "kimi_k2"}'],
    markers: {
      end: "<|im_end|>",
      special: [
        ...["<|im_system|>", "<|im_user|>", "<|im_assistant|>", "<|im_middle|>"],
        ...["<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"],
        ...["<|tool_call_begin|>", "<|tool_call_argument_begin|>", "<|tool_call_end|>"],
      ],
      plain: THINK_TAGS,
    },
    parsers: ["kimi_k2", "kimi_k2"],
    header: /<\|im_assistant\|>assistant<\|im_middle\|>/,
    thought: THINK_TAGS,
    think: (text) => `<think>${text}</think>`,
    gap: "",
    calls: inside(
      "<|tool_calls_section_begin|>",
      each(
        (call, index) =>
          `<|tool_call_begin|>functions.${call.name}:${index}<|tool_call_argument_begin|>${spaced(call.arguments)}<|tool_call_end|>`,
      ),
      "<|tool_calls_section_end|>",
    ),
  },
  magistral: {
    model: "mistralai/Magistral-Small-2509",
    flags: ["--tokenizer-mode", "mistral"],
    // The real one has 1,000 control tokens, most of them unused. vLLM compiles a pattern for each in every request.
    markers: { tekken: "v13", controlTokens: 64 },
    parsers: ["mistral", "mistral"],
    header: /\[\/(INST|TOOL_RESULTS)\]/,
    thought: ["[THINK]", "[/THINK]"],
    think: (text) => `[THINK]${text}[/THINK]`,
    gap: "",
    calls: each((call) => `[TOOL_CALLS]${call.name}[ARGS]${spaced(call.arguments)}`),
  },
  "minimax-m2": {
    model: "MiniMaxAI/MiniMax-M2",
    template: "MiniMax-M2",
    markers: {
      end: "[e~[",
      special: ["]~!b[", "]~b]"],
      plain: [...THINK_TAGS, "<minimax:tool_call>", "</minimax:tool_call>"],
    },
    parsers: ["minimax_m2", "minimax_m2"],
    header: /\]~b\]ai\n/,
    thought: THINK_TAGS,
    opensThought: true,
    think: (text) => `${text}\n</think>\n\n`,
    gap: "\n",
    calls: inside(
      "<minimax:tool_call>\n",
      each((call) => `<invoke name="${call.name}">\n${members(call.arguments, minimaxParameter)}</invoke>\n`),
      "</minimax:tool_call>",
    ),
  },
  gemma4: {
    model: "google/gemma-4-31B-it",
    template: "google-gemma-4-31B-it",
    markers: {
      start: "<bos>",
      end: "<turn|>",
      special: [
        ...["<bos>", "<|turn>", "<|think|>", "<|channel>", "<channel|>", "<|tool>", "<tool|>", '<|"|>'],
        ...["<|tool_call>", "<tool_call|>", "<|tool_response>", "<tool_response|>"],
      ],
      plain: [],
    },
    parsers: ["gemma4", "gemma4"],
    // After a result the model's turn is still open.
    header: /<\|turn>model\n|<tool_response\|>/,
    thought: ["<|channel>thought", "<channel|>"],
    thinking: "enable_thinking",
    thinksOnRequest: true,
    think: (text) => `<|channel>thought\n${text}<channel|>`,
    gap: "",
    calls: each((call) => `<|tool_call>call:${call.name}${gemmaValue(call.arguments)}<tool_call|>`),
  },
};

/**
 * A served `model`, its `end` token, and `write`, which gives the text of a turn `{reasoning, content, tool_calls}` as
 * that model writes it after its template's prompt. The family's other fields come along, and may hold a `write` of its own.
 */
export function writerOf({ markers, think, gap, alwaysGap, calls: writeCalls, ...family }) {
  function write({ reasoning, content = "", tool_calls: calls }) {
    const prose = (reasoning === undefined ? "" : think(reasoning)) + content;
    return calls ? prose + (content || alwaysGap ? gap : "") + writeCalls(calls) : prose;
  }
  return { write, ...family, end: markers.end ?? "</s>" };
}

/** The same for the model that start-vllm.mjs serves as `THINKING`. */
export const THINKING_WRITER = writerOf(FAMILIES.hermes);

/** The same for gpt-oss. Its first call ends its turn, and it marks an answer that `isJson`. */
export const HARMONY_WRITER = {
  model: MODEL,
  end: "<|return|>",
  isHarmony: true,
  hasOneCall: true,
  header: /<\|start\|>assistant/,
  thought: ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant"],
  write({ reasoning, content, isJson, tool_calls: [call] = [] }) {
    const final = isJson ? "final <|constrain|>json" : "final";
    const messages = [
      reasoning !== undefined && `analysis<|message|>${reasoning}`,
      content && `${call ? "commentary" : final}<|message|>${content}`,
      call && `commentary to=functions.${call.name} <|constrain|>json<|message|>${spaced(call.arguments)}`,
    ];
    const text = messages.filter(Boolean).join("<|end|><|start|>assistant<|channel|>");
    return `<|channel|>${text}${call ? "<|call|>" : "<|return|>"}`;
  },
};

/**
 * The arguments of `vllm serve` for a family, with `both` of its parsers, that for `tools` alone, or `none`. `python` is
 * one that install.mjs gave.
 */
export async function servingFlags(python, name, parsers, families = FAMILIES) {
  const { model, template, flags = [], parsers: names = [] } = families[name];
  const markers = JSON.stringify(Object.fromEntries(Object.entries(families).map(([key, of]) => [key, of.markers])));
  const folder = join(CACHE, "stand-ins", createHash("sha256").update(markers).digest("hex").slice(0, 8));
  await ensure(folder, () => run(python, join(HERE, "write_stand_ins.py"), folder, markers));
  const tools = [...TOOLS, names[1]];
  return [
    ...[join(folder, name), "--served-model-name", model, ...flags],
    ...(template ? ["--chat-template", join(await installTemplates(), `${template}.jinja`)] : []),
    ...{ both: ["--reasoning-parser", names[0], ...tools], tools, none: [] }[parsers],
  ];
}
