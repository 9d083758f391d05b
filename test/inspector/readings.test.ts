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
  '```python\ntext = "a"\n```',
  "```html\n<div>Hi</div>\n```",
])("%s stays as it is", (text) => {
  expect(read(text)).toMatchObject({ name: "plain", text });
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
  expect(read(raw`one\ntwo`).name).toBe("plain");
  expect(read(raw`one\ntwo`, "escaped").text).toBe("one\ntwo");
  expect(() => read("one", "log")).toThrow("cannot be read as log, only as plain, verbatim");
});
