// What clients ask and what the model writes. It is seeded, and never repeats itself enough to be taken for a loop.

export const TOOL_NAME = "write_file";

const WORDS =
  `the of and to in that is for it with as on be at by this have from or one had not but what all were when we
there can an your which their said if do will each about how up out them then many some so these would other into has
more two like see time could no make than first been its who now people made over did down only way find use may water
long little very after words called just where most know request server stream parser buffer function result`.split(
    /\s+/,
  );

function* randoms(seed) {
  for (let state = seed + 1; ; yield state >>> 8) state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
}

/** So many tokens of prose. It ends in a word. */
export function prose(count, seed) {
  const random = randoms(seed);
  return Array.from({ length: count }, (_, at) => {
    if (at % 12 === 11 && at < count - 1) return at % 24 === 11 ? "," : ".";
    return (at ? " " : "") + WORDS[random.next().value % WORDS.length];
  });
}

/** Half reasoning and half answer. */
export function answerOf(tokens, seed = 0) {
  return { reasoning: prose(tokens / 2, seed), text: prose(tokens / 2, seed + 1), args: [] };
}

/** A short thought, and a call with so many tokens of arguments. */
export function callOf(tokens, seed = 0) {
  const args = ['{"', "path", '":"', "notes", '","', "content", '":"', ...prose(tokens - 8, seed), '"}'];
  return { reasoning: prose(10, seed + 1), text: [], args };
}

/** A short thought, and a call that writes a file of code of about so many bytes. */
export function fileCallOf(bytes, seed = 0) {
  const file = JSON.stringify(sourceCode(bytes / 40, seed).slice(0, bytes)).slice(1, -1);
  const args = [
    '{"',
    "path",
    '":"',
    "notes",
    '","',
    "content",
    '":"',
    ...file.match(/ ?\w+|(?:\\.|[^\w\\]){1,3}/g),
    '"}',
  ];
  return { reasoning: prose(10, seed + 1), text: [], args };
}

/** So many tools, of which the model calls only the first. */
export function toolsOf(count) {
  return Array.from({ length: count }, (_, at) => ({
    name: at ? `tool_${at}` : TOOL_NAME,
    description: prose(60, at).join(""),
    parameters: {
      type: "object",
      properties: {
        path: { type: "string", description: prose(15, at + 100).join("") },
        content: { type: "string", description: prose(15, at + 200).join("") },
        mode: { type: "string", enum: ["create", "replace", "append"] },
        lines: { type: "array", items: { type: "integer" } },
      },
      required: ["path", "content"],
      additionalProperties: false,
    },
  }));
}

/** An agent's history: each exchange is a question, a call, its result, and an answer. */
export function historyOf(exchanges, seed = 0) {
  return Array.from({ length: exchanges }, (_, at) => at + seed).map((at) => ({
    question: prose(100, at).join(""),
    callId: `call_${at}`,
    args: callOf(60, at).args.join(""),
    result: sourceCode(127, at),
    answer: prose(150, at + 1000).join(""),
  }));
}

/** Tool results are mostly code, with the quotes, brackets and line breaks that JSON and the proxy must deal with. */
function sourceCode(lines, seed) {
  const words = prose(lines * 6, seed).filter((token) => token.length > 1);
  return Array.from({ length: lines }, (_, at) => {
    const [a, b, c, d, e] = words.slice(at * 5).map((word) => word.trim());
    return `  const ${a}Value = await ${b}({ ${c}: "${d}", ${e}: [${at}] });\n`;
  }).join("");
}
