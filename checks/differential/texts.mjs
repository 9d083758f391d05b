// Ordinary things that a model writes. Each function takes a source of choices from random.mjs.

const THOUGHTS = [
  "They want the test fixed.",
  "I should look at the file first.",
  "The sum starts at one, which is wrong.",
  "No tool can tell me more than that.",
  "Wait: is 3 < 4? Yes.",
  "One step is left.\n\nThen I can answer.",
];
/** An answer that ends in this, after a result, is given the chance to go on. */
export const ANNOUNCEMENT = "Let me check that first.";
const SENTENCES = [
  "The tests pass now.",
  "It is 3 °C in Tromsø, so take a coat. 🌧",
  "That is all.",
  ANNOUNCEMENT,
  'If a < b, use <b>[1]</b> or {"name": "Ada"}.',
  "The total was off by one… and is right now!",
  "It doesn't need a 5\" disk.",
];
const CJK = [
  "测试现在都通过了。",
  "我先看一下这个文件，然后再修改。",
  "「設定」を開いて、保存してください。",
  "東京は晴れ、気温は２３度です！",
  "파일을 먼저 확인하겠습니다.",
  "结果如下：　“成功”（共３项）。",
];
const MARKDOWN = [
  "```js\nconst total = items.reduce((a, b) => a + b, 0);\n```",
  '```json\n{"name": "cart", "arguments": {"size": 2}}\n```',
  "````md\n```sh\nnpm test\n```\n````",
  "~~~\nplain text\n~~~",
  "The plan:\n\n    First read the file, and then change it.",
  "1. Read the file.\n\n    It is short, so this is quick.\n\n2. Change it.",
  "\tA paragraph after a tab.",
  "A fence opens with ``` and a language.",
  "Type ```python to begin a block.",
  "A lone ` is a backtick.",
  "| File | Lines |\n|------|------:|\n| `a.js` | 12 |\n| b \\| c | 7 |",
  "> The cart is empty.\n> Nothing was charged.",
  '> She said "wait',
  "## Next\n\n- [x] Read\n- [ ] **Edit**\n\n---",
];
const CODE = [
  'if (a < b && c > "d") {\n\treturn "<p>\\n</p>";\n}',
  "def total_of(items):\n    total = 0\n    return total",
  '{"a": [1, true, null]}',
  "C:\\temp\\new\\table.txt",
  "echo 'a' | grep -c \"$HOME\" && exit 0",
  "3.10",
  "true",
  "# Title\n\n```sh\nmake\n```",
];
const XML = [
  '<parameter name="port">8080</parameter>',
  "<parameter=port>\n8080\n</parameter>",
  '<invoke name="start">\n  <arg>now</arg>\n</invoke>',
  '<function name="main"><param name="argc">1</param></function>',
  "<script><![CDATA[if (a < b) run();]]></script>",
  "<title>Tom &amp; Jerry &lt;3</title>",
  "<!-- <name>old</name> -->",
  '<item id="1"/>',
  "<value>\n  text\n</value>",
];
const SPACES = ["", " ", "  ", "    ", "\t", "\n", "\n\n", "\r\n", " \n"];

const joined = (list, separator) => (random) => random.several(1, 3, () => random.pick(list)).join(separator);

export const thought = joined(THOUGHTS, " ");
export const prose = joined(SENTENCES, " ");
export const cjk = joined(CJK, "");
export const code = (random) => random.pick(CODE);

/** Blocks of Markdown, which may stand at either end of the text. */
export function markdown(random) {
  const around = () => random.several(0, 1, () => random.pick(SENTENCES));
  return [...around(), ...random.several(1, 2, () => random.pick(MARKDOWN)), ...around()].join("\n\n");
}

/** A whole document, or a fragment that ends in its last element's closer. */
export function xml(random) {
  const elements = joined(XML, "\n")(random);
  return random.chance(0.5) ? elements : `<?xml version="1.0"?>\n<config>\n${elements}\n</config>\n`;
}

export const withSpaceAtEdges = (random, text) => random.pick(SPACES) + text + random.pick(SPACES);

/** Hundreds of equal lines, and fewer characters than docs/rescues.md takes for decay. */
export const equalLines = (random) =>
  random.pick(["0,0\n", "pass\n", "<br/>\n", "- todo\n"]).repeat(random.between(200, 300));

/** Equal lines, and more characters than that. Long words keep the tokens few. */
export const decayLikeFile = (random) => "international development information\n".repeat(random.between(450, 470));

/** An answer with runs that are as long as filler, and are meant. */
export function decayLikeAnswer(random) {
  const entry = (_, at) => `Chapter ${at + 1}${random.pick([".", ". ", " ", "…"]).repeat(random.between(260, 300))}7`;
  return `${random.several(1, 2, entry).join("\n")}\n\nThat is the whole list.`;
}
