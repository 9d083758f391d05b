// JSON handled as text: parsing and printing it would round large numbers and reorder keys.

const TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/gs;

/**
 * Valid JSON with a member on each line. Only the white space between its tokens changes.
 *
 * @param {string} json
 * @returns {string}
 */
export function indented(json) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  const tokens = Array.from(json.matchAll(TOKEN), ([token]) => {
    depth += nestingOf(token);
    if (nestingOf(token) < 0) return newLine() + token;
    if (nestingOf(token) > 0 || token === ",") return token + newLine();
    return token === ":" ? ": " : token;
  });
  return tokens.join("");
}

/**
 * Where the value of one of an object's own members stands, if that is a string, a number or a word such as null.
 *
 * @param {string} json
 * @param {string} key
 * @returns {{ text: string, index: number } | undefined}
 */
export function findMember(json, key) {
  const opening = `${JSON.stringify(key)}:`;
  let depth = 0;
  let [beforeLast, last] = ["", ""];
  let found;
  for (const { 0: text, index } of json.matchAll(TOKEN)) {
    depth += nestingOf(text);
    if (depth === 1 && beforeLast + last === opening && text !== ",") found = { text, index };
    [beforeLast, last] = [last, text];
  }
  return found;
}

/**
 * An object with one of its own members set to a string. A missing member is put first.
 *
 * @param {string} json
 * @param {string} key
 * @param {string} value
 * @returns {string}
 */
export function withMember(json, key, value) {
  const found = findMember(json, key);
  if (found) return json.slice(0, found.index) + JSON.stringify(value) + json.slice(found.index + found.text.length);
  const member = `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  return json.replace(/^(\s*\{(\s*))(\}?)/, (_, start, gap, end) => start + member + (end || `,${gap}`));
}

/**
 * @param {string} token
 * @returns {number}
 */
function nestingOf(token) {
  if (token === "{" || token === "[") return 1;
  return token === "}" || token === "]" ? -1 : 0;
}
