import { expect, test } from "vitest";
import { chooseReading, readingsOf } from "../../src/inspector/readings.ts";

const raw = String.raw;
const read = (pasted, asked) => chooseReading(readingsOf(pasted), asked);
const HEADER = "<|channel|>commentary to=functions.f <|constrain|>json<|message|>";
const logLine = (literal, kind = "", finish = "stop") =>
  `(APIServer pid=7) INFO 12-26 09:00:01 [request_logger.py:113] Generated response cmpl-1${kind}: output: ${literal}, finish_reason: ${finish}`;

/** Python's repr(). */
function repr(text) {
  const inner = JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\./g, (found) => (found === '\\"' ? '"' : found));
  return `'${inner.replaceAll("'", "\\'").replaceAll("\xa0", raw`\xa0`).replaceAll("\u{e0001}", raw`\U000e0001`)}'`;
}

const OUTPUTS = [
  `${HEADER}{\n  "city": "Oslo"\n}<|call|>`,
  `${HEADER}{\n\t"path": "C:\\\\temp\\\\new.txt", "text": "it's \\"a\\"\\nb"\n}<|call|>`,
  "<think>\nthe sum is $\\frac{1}{2}$\xa0\u{e0001}\n</think>\n\nA half.",
];

const WRAPPINGS = [
  ["plain", (text) => text],
  ["plain", (text) => text.replaceAll("\n", "\r\n")],
  ["escaped", (text) => repr(text).slice(1, -1)],
  ["escaped", (text) => JSON.stringify(text).slice(1, -1)],
  ["string", JSON.stringify],
  ["string", (text) => ` ${repr(text)},\n`],
  ["field", (text) => `  "content": ${JSON.stringify(text)},`],
  ["field", (text) => `text=${repr(text)},`],
  ["field", (text) => JSON.stringify({ id: "1", choices: [{ text, finish_reason: "stop" }] }, null, 2)],
  ["field", (text) => `RequestOutput(outputs=[CompletionOutput(text=${repr(text)})], prompt='<|start|>user')`],
  ["list", (text) => `[${repr(text)}]`],
  ["list", (text) => JSON.stringify([text.slice(0, 4), text.slice(4, 30), text.slice(30)], null, 2)],
  ["list", (text) => `outputs: (${repr(text)},)`],
  ["prefixed", (text) => `2026-12-26 09:00:01,123 - app.llm - INFO - output: ${text}`],
  ["prefixed", (text) => text.replace(/^/gm, "vllm-1  | ")],
  ["prefixed", (text) => `INFO:app:asking\nINFO:app:Raw output:\n${text}\nINFO:app:done`],
  ["escaped", (text) => `INFO:root:${repr(text).slice(1, -1)}`],
  ["string", (text) => `[09:00:01] DEBUG got ${repr(text)}`],
  ["field", (text) => JSON.stringify({ level: "info", msg: `output: ${text}` })],
  ["log", (text) => logLine(repr(text))],
  [
    "log",
    (text) => [text.slice(0, 9), text.slice(9)].map((part) => logLine(repr(part), " (streaming delta)")).join("\n"),
  ],
  ["log", (text) => `${logLine("'x'", " (streaming delta)")}\n${logLine(repr(text), " (streaming complete)")}`],
];

test.each(WRAPPINGS.flatMap(([name, wrap]) => OUTPUTS.map((text) => [wrap(text), name, text])))(
  "%s is read as %s, in a code fence too",
  (pasted, name, text) => {
    expect(read(pasted)).toMatchObject({ name, text });
    const fenced = { name: name === "plain" ? "fence" : name, text };
    expect(read(`\`\`\`text\n${pasted}\n\`\`\`\n`)).toMatchObject(fenced);
    expect(read(`It has no \`<|end|>\`:\n\n\`\`\`\n${pasted}\n\`\`\`\nAny idea?`)).toMatchObject(fenced);
  },
);

test.each([
  raw`$\frac{1}{2} \times b$`,
  raw`a \times b \neq \nu`,
  raw`C:\temp\new.txt`,
  raw`C:\temp\n2.txt`,
  raw`\\host\new`,
  raw`<|channel|>final<|message|>Open C:\temp\new.txt<|return|>`,
  raw`<|channel|>final<|message|>$\frac{1}{2} \times b$<|return|>`,
  raw`End each line with \n, or with ${"`"}\r\n${"`"}.`,
  raw`Write print("a\n") there.`,
  raw`${HEADER}{"text":"A\nB \"c\" \u00e9"}<|call|>`,
  `${HEADER}{"content": "<think>"}<|call|>`,
  `${HEADER}{"text": "${logLine("'a'")}"}<|call|>`,
  '{"name": "write", "parameters": {"content": "Hello"}}',
  'Answer: "yes"',
  raw`Open src\new\notes.txt, .\tools or app\node_modules.`,
  raw`x \to y, \text{if } \nabla \theta \ne \rho`,
  raw`${HEADER}{"path":"C:\\temp\\new.txt"}<|call|>`,
  raw`${HEADER}{"cmd":"echo \"hi\""}<|call|>`,
  raw`{"cmd":"printf 'a\nb'"}`,
  '["red", "green"]',
  "Output: 42",
  "ERROR: the file is missing.",
  "09:00:01 is when it began.",
  "[1] Smith, 2020",
  "The response is this: <tool_call>",
  '[TOOL_CALLS]f[ARGS]{"a": 1}',
  "09:00:01 INFO started\n09:00:02 INFO stopped",
  "Run this:\n```sh\nls\n```\nThen look.",
  "Test for it:\n```python\nif '<think>' in text:\n    pass\n```",
  "<think>Hm.</think>Like so:\n```\n<tool_call>\n```",
  '```python\ntext = "a"\n```',
  "```html\n<div>Hi</div>\n```",
])("%s stays as it is", (text) => {
  expect(read(text)).toMatchObject({ name: "plain", text });
});

test.each([
  [raw`{"cmd":"echo \\"hi\\""}`, raw`{"cmd":"echo \"hi\""}`],
  [raw`${HEADER}{"cmd":"echo \\"hi\\""}<|call|>`, raw`${HEADER}{"cmd":"echo \"hi\""}<|call|>`],
  [raw`${HEADER}{"cmd":"echo \'hi\'"}<|call|>`, `${HEADER}{"cmd":"echo 'hi'"}<|call|>`],
  [
    raw`<tool_call>{"name": "f", "arguments": {"a": "\\"b\\""}}</tool_call>`,
    raw`<tool_call>{"name": "f", "arguments": {"a": "\"b\""}}</tool_call>`,
  ],
])("%s needs fewer repairs with its escapes undone", (pasted, text) => {
  expect(read(pasted)).toMatchObject({ name: "escaped", text, notes: [expect.stringContaining("fewer")], doubts: [] });
});

test.each([
  [raw`line one\nline two`, "escaped", "line one\nline two"],
  [raw`it costs $5\nor $6`, "escaped", "it costs $5\nor $6"],
  [raw`Files: \nmain.py`, "escaped", "Files: \nmain.py"],
  [raw`src\new\notes.txt`, "plain", raw`src\new\notes.txt`],
  [raw`name\tage`, "escaped", "name\tage"],
  [raw`it\'s wet`, "escaped", "it's wet"],
  [raw`It is $\\frac{1}{2}$.`, "escaped", raw`It is $\frac{1}{2}$.`],
  [raw`${HEADER}{"a":"b\\nc"}`, "plain", raw`${HEADER}{"a":"b\\nc"}`],
  ["['Hello there.']", "list", "Hello there."],
  ['["Hel", "lo", " there."]', "list", "Hello there."],
  ["I will look.\n```\n<tool_call>f</tool_call>\n```", "fence", "<tool_call>f</tool_call>"],
])("%s is read as %s, with a doubt", (pasted, name, text) => {
  expect(read(pasted)).toMatchObject({ name, text, doubts: [expect.stringContaining("doubtful")] });
});

test.each([raw`C:\temp\new.txt`, raw`a \times b`, raw`One.\n\nTwo.`, raw`${HEADER}{"a":"b\nc"}<|call|>`])(
  "%s leaves no doubt",
  (pasted) => expect(read(pasted).doubts).toEqual([]),
);

const PREFIXES = [
  "INFO:root:",
  "INFO:app.llm:output: ",
  "2026-12-26 09:00:01,123 INFO ",
  "2026-12-26 09:00:01,123 - main - DEBUG - Raw model response for request 12: ",
  "2026-12-26 09:00:01.123 | INFO     | app.llm:run:12 - ",
  "2026-12-26T09:00:01.123Z [info] completion=",
  "[2026-12-26 09:00:01] [WARNING] [app] ",
  "(APIServer pid=7) INFO 12-26 09:00:01 [serving.py:71] ",
  "Dec 26 09:00:01 host vllm[7]: ",
  "api-1  | DEBUG reply: ",
];

test.each(PREFIXES)("the prefix %j is taken off", (prefix) => {
  for (const text of [
    "Note: it is wet.",
    "The text says: rain.",
    `${HEADER}{}`,
    "[TOOL_CALLS]f[ARGS]{}",
    "to=functions.f<|channel|>commentary",
  ]) {
    expect(read(prefix + text)).toMatchObject({ name: "prefixed", text });
  }
  expect(read(`${prefix}['a', 'b']`)).toMatchObject({ name: "list", text: "ab" });
});

test.each(["output: ", "Model output:\n", "INFO ", "09:00:01 "])("%j is a prefix only before a marker", (prefix) => {
  expect(read(`${prefix}${HEADER}{}`)).toMatchObject({ name: "prefixed", text: `${HEADER}{}` });
  expect(read(`${prefix}Rain.`).name).toBe("plain");
  expect(read(`${prefix}Rain.`, "prefixed").text).toBe("Rain.");
});

test("a report's other fences are passed over, and the output's own are kept", () => {
  const fenced = (text) => `\`\`\`\n${text}\n\`\`\``;
  const text = `<|channel|>final<|message|>Run:\n${fenced("ls")}\nor\n\`\`\`sh\ndir\n\`\`\`\n<|return|>`;
  const report = ["I ran", fenced("vllm serve"), "on", fenced("<|start|>user<|message|>Hi"), "and got", fenced(text)];
  expect(read(report.join("\n"))).toMatchObject({ name: "fence", text, doubts: [] });
});

test("escapes that were typed around a call's own leave those alone", () => {
  const { text } = read(raw`${HEADER}{\n "q": "a \"b\"\nc"\n}<|call|>`);
  expect(text).toBe(`${HEADER}{\n "q": ${raw`"a \"b\"\nc"`}\n}<|call|>`);
});

test("a log line or a reply says whether the limit cut the text", () => {
  expect(read(logLine("'A'", "", "length")).finish).toBe("length");
  expect(read('{"text": "<think>A", "finish_reason": "length"}').finish).toBe("length");
  expect(read(logLine("'finish_reason: length'")).finish).toBeUndefined();
});

test("an unlikely reading is taken when it is asked for, and an impossible one is refused", () => {
  expect(read(raw`a \neq b`).name).toBe("plain");
  expect(read(raw`a \neq b`, "escaped").text).toBe("a \neq b");
  expect(() => read("one", "log")).toThrow("cannot be read as log, only as plain, verbatim");
});
