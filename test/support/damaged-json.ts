// Valid arguments, printed with the mistakes that models make. A repair must give the original back.
import fc from "fast-check";

const STRING_BITS = [
  "a",
  "Oslo",
  " ",
  "é漢👩",
  "\n",
  "\t",
  '"',
  "'",
  "\\",
  "{",
  "}",
  "]",
  ",",
  ":",
  "// ",
  "`",
  "None",
];
const string = fc.array(fc.constantFrom(...STRING_BITS), { maxLength: 5 }).map((bits) => bits.join(""));
const key = fc.constantFrom("city", "a", "dry_run", "n2", "Path");
const scalar = fc.oneof(string, string, fc.integer(), fc.constantFrom(true, false, null, 0.5, -1e-7, 1e21));
const objectOf = (value, minKeys) => fc.dictionary(key, value, { minKeys, maxKeys: 4, noNullPrototype: true });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie("value"), { maxLength: 3 }), objectOf(tie("value"), 0)),
}));

const PYTHON = { true: "True", false: "False", null: "None" };
const MISTAKES = [
  "single quotes",
  "bare keys",
  "Python's words",
  "raw line breaks",
  "trailing commas",
  "missing commas",
  "comments",
];

function printString(text, has) {
  const escapeOne = (char) => {
    if (has("raw line breaks") && "\n\t".includes(char)) return char;
    if (has("single quotes") && "\"'".includes(char)) return char === "'" ? "\\'" : char;
    return JSON.stringify(char).slice(1, -1);
  };
  const quote = has("single quotes") ? "'" : '"';
  return quote + [...text].map(escapeOne).join("") + quote;
}

function print(item, has) {
  if (typeof item === "string") return printString(item, has);
  if (typeof item !== "object" || item === null) return (has("Python's words") && PYTHON[item]) || JSON.stringify(item);
  const trailing = has("trailing commas") && Object.keys(item).length ? "," : "";
  if (Array.isArray(item)) return `[${item.map((element) => print(element, has)).join(", ")}${trailing}]`;
  const members = Object.entries(item).map(
    ([name, member]) => `${has("bare keys") ? name : printString(name, has)}: ${print(member, has)}`,
  );
  // In `"a" b: 1` nothing shows that the string has ended, so a comma goes missing only before a quoted key.
  const comma = has("missing commas") && !has("bare keys") ? "" : ",";
  return `{${members.join(`${comma}${has("comments") ? " // next" : ""}\n`)}${trailing}}`;
}

/** What can happen to the text as a whole. */
const ENVELOPES = {
  none: (text) => text,
  "a code fence": (text) => `\`\`\`json\n${text}\n\`\`\``,
  "encoded again": (text) => JSON.stringify(text),
  "a brace too many": (text) => `${text}}`,
  "the last brace missing": (text) => text.slice(0, -1),
};

/** `{original, damaged, envelope}`: compact JSON, and a text of it that is no longer a JSON object. */
export const damagedArguments = fc
  .tuple(objectOf(value, 1), fc.subarray(MISTAKES), fc.constantFrom(...Object.keys(ENVELOPES)))
  .map(([object, mistakes, envelope]) => ({
    original: JSON.stringify(object),
    damaged: ENVELOPES[envelope](print(object, (mistake) => mistakes.includes(mistake))),
    envelope,
  }))
  .filter(({ damaged, envelope }) => envelope !== "none" || !isJson(damaged));

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
