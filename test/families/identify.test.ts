import { expect, test } from "vitest";
import { FORMATS, formatNamed, formatOfCheckpoint, formatOfTemplate, GENERIC } from "../../src/families/index.ts";
import { slipIn } from "../../src/markup/misread-values.ts";
import { beginsThought, controlTokensIn, thoughtAfter } from "../../src/markup/spellings.ts";
import { writeCalls } from "../../src/markup/write-calls.ts";

test.each(
  Object.entries({
    "Qwen/Qwen3-8B": "hermes",
    "/models/qwen3_8b": "hermes",
    "Qwen/Qwen2.5-Coder-7B-Instruct": "hermes",
    "Qwen/Qwen3-30B-A3B-Thinking-2507": "qwen3-thinking",
    "Qwen/Qwen3-Coder-Next": "qwen-xml",
    "Qwen/Qwen3.6-27B": "qwen3.5",
    "Qwen/Qwen3.8-27B": "qwen3.8",
    "/hub/models--HuggingFaceTB--SmolLM3-3B/snapshots/1f": "smollm3",
    "zai-org/GLM-4.6": "glm4.5",
    "zai-org/GLM-5": "glm",
    "deepseek-ai/DeepSeek-V3-0324": "deepseek-v3",
    "deepseek-ai/DeepSeek-V3.2-Exp": "deepseek-v3.1",
    "deepseek-ai/DeepSeek-V4.1": "deepseek-v4.1",
    "moonshotai/Kimi-K2.5": "kimi-k2.5",
    "google/gemma-3-4b-it": "gemma3",
    "google/gemma-4-31B-it": "gemma4",
    "mistralai/Mistral-Nemo-Instruct-2407": "mistral-nemo",
    "mistralai/Devstral-Small-2507": "mistral",
    "mistralai/Mistral-Small-4-119B-2603": "magistral",
    "meta-llama/Llama-3.2-3B-Instruct": "llama3",
    "/srv/qwen/models/GPT OSS 20B.gguf": "harmony",
    "/opt/llama.cpp/models/current": "generic",
    "meta-models/Muse-Glimmer": "muse",
    "acme/amuse-spark": "generic",
    "/models/Inkling-Small": "inkling",
    "tencent/Hy4-preview": "hy4",
    "acme/healthy4": "generic",
    "Qwen/Qwen4-32B": "qwen4",
    "Qwen/Qwen-4B": "hermes",
    "stepfun-ai/Step-5-Flash": "step3.5",
    "acme/tuned-step-500": "generic",
    "acme/tuned-step5k": "generic",
  }),
)("%s is %s", (name, format) => {
  expect(formatOfCheckpoint([name])).toBe(formatNamed(format));
});

test.each([
  ["gpt-oss-120b-Distill-Qwen3-4B", "hermes"],
  ["Qwen3-4B-gpt-oss-traces", "hermes"],
  ["DeepSeek-R1-0528-Qwen3-8B", "deepseek-r1"],
  ["Hermes-3-Llama-3.1-8B", "hermes"],
])("%s is most likely %s", (name, format) => {
  expect(formatOfCheckpoint([name])).toBe(formatNamed(format));
});

test("the first name that says anything counts, as a LoRA's base does", () => {
  expect(formatOfCheckpoint(["/current", "openai/gpt-oss-20b", "/adapters/qwen-style"]).name).toBe("harmony");
});

test("every format is found by its own name, however that is typed", () => {
  for (const format of FORMATS) expect(formatNamed(` ${format.name.toUpperCase().replace("-", "_")} `)).toBe(format);
  expect(formatNamed("qwen-yaml")).toBeUndefined();
});

/** What a template must show besides a call, where the call alone does not tell. */
const FRAMING = {
  llama3: "<|end_header_id|>\n\n",
  llama4: "<|header_start|>assistant",
  "kimi-k3": "<|open|>think<|sep|>",
  "cohere2-moe": "<|START_TEXT|>",
};

test.each(FORMATS.filter(({ signature, calls }) => signature && calls.length))(
  "a template that prints $name's calls shows its family",
  (format) => {
    const { family } = format;
    const calls = writeCalls(format, [{ name: "f", arguments: '{"k":"v"}', isOpen: false }], {
      firstIndex: 0,
      isFinished: true,
    });
    expect(formatOfTemplate(`${FRAMING[family] ?? ""}${calls}<|start_of_role|>`).name).toBe(family);
  },
);

test("a template with no channels is not Harmony", () => {
  expect(formatOfTemplate("<|start|>assistant to=f<|message|>{}<|eom|><|start|>assistant")).toBeUndefined();
});

test("a prompt opens the reasoning only if it ends in an opening marker", () => {
  expect(thoughtAfter(formatNamed("qwen3.5"), "assistant\n<think>\n")).toBe("open");
  expect(thoughtAfter(formatNamed("qwen3.5"), "assistant\n<think>\n\n</think>\n\n")).toBe("closed");
  expect(thoughtAfter(formatNamed("qwen3.5"), "<mm:think>")).toBe("free");
  expect(thoughtAfter(GENERIC, "<mm:think>")).toBe("open");
});

test.each([
  ["hermes", "It ends in <|im_end|>.", true],
  ["hermes", "Then </think> comes.", true],
  ["hermes", "<div>[INST] a | b</div>", false],
  ["mistral", "[INST]", true],
  ["deepseek-v4", "<｜User｜>", true],
  ["gemma4", "<turn|>", true],
  ["generic", "<start_of_turn>", true],
])("in %s, %j spells a control token: %s", (format, text, expected) => {
  expect(controlTokensIn(formatNamed(format), text).length > 0).toBe(expected);
});

test.each([
  ["generic", 'rain<|"|>', true],
  ["glm", "<arg_value>rain", false],
  ["deepseek-v4", "rain</｜DSML｜parameter>\n", true],
  ["qwen-xml", "a.py</parameter>\n</function>\n<function=run>\n<parameter=command>\nls", true],
  ["deepseek-v4", "</｜DSML｜parameter>", false],
  ["glm", "a</arg_value><tool_call>run<arg_key>command</arg_key><arg_value>ls", true],
  ["glm", "a </arg_value> b", false],
  ["glm", "<arg_value>a</arg_value>", false],
  ["generic", "<p>rain</p>", false],
  ["qwen-xml", "8080</parameter>", false],
  ["qwen-xml", "</function>\n<function=main>", false],
  ["kimi-k2", "rain</arg_value>", false],
  ["harmony", "8080</parameter>", false],
])("in %s, the value %j shows that the server's parser slipped: %s", (format, value, expected) => {
  const slip = slipIn(value, { format: formatNamed(format), tools: ["run"], isTrusted: true });
  expect(slip !== undefined).toBe(expected);
});

test.each([
  ["hermes", "<think>", true],
  ["magistral", "[THINK]", true],
  ["hermes", "The", false],
  ["gemma4", "<|channel>", false],
])("in %s, a first token %j in the content shows that no parser took the thought: %s", (format, token, expected) => {
  expect(beginsThought(formatNamed(format), token)).toBe(expected);
});
