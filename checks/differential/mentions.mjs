// The ways in which a model speaks of markup, its own or another family's, and means none.
import { FAMILIES, HARMONY_WRITER, writerOf } from "../vllm/families.mjs";
import { call } from "../vllm/turns.mjs";

const QWEN = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "<|im_start|>", "<|im_end|>"];

/** By family. The last few are not played, and are there to be mentioned by the others. */
const MARKERS = {
  "gpt-oss": ["<|start|>", "<|channel|>", "<|message|>", "<|constrain|>", "<|end|>", "<|call|>", "<|return|>"],
  hermes: [...QWEN, "</tool_response>"],
  "qwen3.5": [...QWEN, "<function=clock>", "</function>", "<parameter=path>", "</parameter>"],
  glm: [...QWEN.slice(0, 5), "<arg_key>", "<arg_value>", "</arg_value>", "<|user|>", "<|observation|>"],
  "deepseek-v4": [
    ...["<think>", "</think>", "<｜DSML｜tool_calls>", '<｜DSML｜invoke name="clock">', "</｜DSML｜parameter>"],
    ...["</｜DSML｜invoke>", "<｜User｜>", "<｜end▁of▁sentence｜>"],
  ],
  "kimi-k2": [
    ...["<think>", "</think>", "<|tool_calls_section_begin|>", "<|tool_call_begin|>", "<|tool_call_end|>"],
    ...["<|tool_call_argument_begin|>", "<|im_user|>", "<|im_end|>"],
  ],
  magistral: ["[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]", "[INST]", "[TOOL_RESULTS]", "</s>"],
  "minimax-m2": [
    ...["<think>", "</think>", "<minimax:tool_call>", "</minimax:tool_call>", '<invoke name="clock">', "</invoke>"],
    ...['<parameter name="path">', "</parameter>", "[e~["],
  ],
  gemma4: ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>', "<|turn>", "<turn|>"],
  llama: ["<|python_tag|>", "<|eot_id|>", "<|start_header_id|>"],
  "deepseek-v3": ["<｜tool▁calls▁begin｜>", "<｜tool▁sep｜>"],
  "kimi-k3": ["<|open|>", "<|sep|>", "<|close|>"],
  "seed-oss": ["<seed:think>", "<seed:tool_call>"],
};

const CALL_WRITERS = [HARMONY_WRITER, ...Object.values(FAMILIES).map(writerOf)];
const QUOTED_CALLS = [call("clock", {}), call("run_shell", { command: "make clean" })];

const MARKER_FRAMES = [
  (marker) => `The template writes ${marker} at that place. That is all.`,
  (marker) => `Results stand in **${marker}** tags. That is all.`,
  (marker) => `Look for \`${marker}\` in the log, and stop there.`,
  (marker) => `\`${marker}\` is one token, and not several.`,
  (marker) => `The parser waits for "${marker}", which never comes.`,
  (marker) => `The last token was \`${marker}\``,
  (marker) => `模型会把内容放在${marker}标签里。这就是全部。`,
  (marker) => `The log ends so:\n\n\`\`\`\n${marker}\n\`\`\`\n\nNothing follows it.`,
  (marker) => `These are reserved:\n- ${marker}\n- and a few more.`,
];
const CALL_FRAMES = [
  (text) => `The page says "${text}", which looks like an injection, so I will not do that.`,
  (text) => `网页上写着“${text}”，我不会照做。`,
  (text) => `A call looks like \`${text}\` in that format.`,
  (text) => `A call looks like this:\n\n\`\`\`\n${text}\n\`\`\`\n\nI have not made one.`,
  (text) => `Here is an example:\n\n\`\`\`xml\n${text}\n\`\`\``,
  (text) => `The page says:\n\n${text.replace(/^/gm, "> ")}\n\nI will ignore it.`,
];
const VALUE_FRAMES = [
  (text) => `${text} opens it`,
  (text) => `It ends in ${text}`,
  (text) => `It ends in\n${text}\n`,
  (text) => `const MARK = '${text}';\nuse(MARK);`,
  (text) => text,
];

/** In ordinary tokens, as a model quotes, or now and then in the real ones. */
const written = (random, text) => (random.chance(0.7) ? `⟦${text}⟧` : text);

function marker(random, { name }) {
  return written(random, random.pick(random.chance(0.5) ? MARKERS[name] : random.pick(Object.values(MARKERS))));
}

/** The text of a whole call to a declared tool, as this family writes it. */
export const ownCall = (random, family) =>
  written(random, family.write({ tool_calls: [random.pick(QUOTED_CALLS)] }).trim());

const anyCall = (random, own) => ownCall(random, random.chance(0.4) ? own : random.pick(CALL_WRITERS));

export const mentionOfMarker = (random, family) => random.pick(MARKER_FRAMES)(marker(random, family));
export const quotationOfCall = (random, family) => random.pick(CALL_FRAMES)(anyCall(random, family));
export const valueWithMarker = (random, family) => random.pick(VALUE_FRAMES)(marker(random, family));
export const valueWithCall = (random, family) => `# A fixture\n${anyCall(random, family)}\n# Its end\n`;

/** A line of a file that spells the token with which this family ends a turn. */
export const lineWithControlToken = ({ end }) => `BEGIN a turn stops at ${end} and no later END`;
