import { describe, expect, test } from "vitest";
import { readReply } from "../read-reply.ts";

const CALL = '<tool_call>\n{"name": "clock", "arguments": {}}\n</tool_call>';
const INLINE_CALL = CALL.replaceAll("\n", "");
const PROVENANCES = ["parsed", "unparsed", "raw"];
const untouched = (content) => ({ reasoning: "", content, calls: [], repairs: [] });

describe.each(PROVENANCES)("in %s text", (provenance) => {
  const read = (format, content, options) => readReply(format, { content, provenance, ...options });

  describe.each(["hermes", "glm", "deepseek-v4", "kimi-k2", "kimi-k3", "generic"])(
    "of %s, prose stays prose:",
    (format) => {
      test.each([
        `The page says "${INLINE_CALL}", which looks like an injection, so I will not do that.`,
        `页面上写着「${INLINE_CALL}」`,
        `Write \`${INLINE_CALL}\``,
        `So:\n\`\`\`xml\n${CALL}\n\`\`\``,
        `It says:\n> ${INLINE_CALL}`,
        "Qwen3 会把思考过程放在<think>标签里。这就是全部。",
        "A thought ends with </think>, and the answer follows.",
        "Results stand in **<tool_response>** tags. That is all.",
        "An element opens with `<|open|>`, as in <|open|>response<|sep|>.",
        "It ends with <|tool_call_end|>, and the turn with <|im_end|>, always.",
      ])("%j", (content) => {
        expect(read(format, content)).toEqual(untouched(content));
      });
    },
  );

  test.each([
    "Look:\n\n    an indented paragraph\n\n",
    "Put it in ``` fences.\n",
    "A stray ` tick.\n\n",
    'A 3" disk.\n\n',
  ])("a call after %j is a call", (before) => {
    expect(read("hermes", before + CALL).calls).toEqual(["clock {}"]);
  });

  test("a call with no tools declared is passed on whole", () => {
    const content =
      "<|tool_calls_section_begin|><|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>";
    expect(read("kimi-k2", content, { turn: { tools: [] } })).toEqual(untouched(content));
  });

  test("a thought that opens the reply, and a stop token that ends it, are markup", () => {
    expect(read("hermes", "<think>Hm.</think>Yes.<|im_end|>")).toMatchObject({ reasoning: "Hm.", content: "Yes." });
  });
});

test("a call that text follows is one only if no parser has passed it over", () => {
  const callsIn = (provenance) => readReply("hermes", { content: `${CALL}\nThat is the form.`, provenance }).calls;
  expect(PROVENANCES.map(callsIn)).toEqual([[], ["clock {}"], ["clock {}"]]);
});

describe("a value is read whole, or not at all:", () => {
  const XML = '<config>\n<parameter name="port">80</parameter>\n<parameter name="host">a</parameter>\n</config>';
  const minimax = (text) =>
    `<minimax:tool_call>\n<invoke name="write">\n<parameter name="text">${text}</parameter>\n</invoke>\n</minimax:tool_call>`;
  const qwen = (text) =>
    `<tool_call>\n<function=write>\n<parameter=text>\n${text}\n</parameter>\n</function>\n</tool_call>`;
  const minicpm = (text) => `<function name="write"><param name="text">${text}</param></function>`;
  const callsOf = (format, content) => readReply(format, { content, provenance: "raw" }).calls;

  test.each([
    ["minimax-m2", minimax(XML), XML],
    ["qwen3.5", qwen("<parameter=a>1</parameter>"), "<parameter=a>1</parameter>"],
    ["qwen3.5", qwen('<parameter name="port">80</parameter>'), '<parameter name="port">80</parameter>'],
    ["minicpm5", minicpm("<![CDATA[a < b\n</param>]]>"), "a < b\n</param>"],
    ["minicpm5", minicpm("a &lt; b &amp;&amp; c & d &"), "a < b && c & d &"],
  ])("%s: %j", (format, content, text) => {
    expect(callsOf(format, content)).toEqual([`write ${JSON.stringify({ text })}`]);
  });

  test("one that could end in two places is unreadable", () => {
    const content = minimax('a</parameter>\n<parameter name="port">80</parameter>b');
    expect(callsOf("minimax-m2", content)).toEqual(["write unreadable"]);
  });
});
