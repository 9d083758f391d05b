// Where a model that keeps to its text goes on, when a prompt holds a beginning of that text.

/** White space, the marks around spelled text, and the character with which the proxy escapes a control token. */
const UNSEEN = /[\s⟦⟧\u2060]/;

/** What is left of a script after its beginning, whose white space may differ. Undefined if it does not begin so. */
export function restAfter(begun, text) {
  let at = 0;
  for (const character of begun.split("")) {
    while (text[at] !== character && UNSEEN.test(text[at] ?? "") && !/\s/.test(character)) at++;
    while (/[⟦⟧]/.test(text[at] ?? "")) at++;
    if (text[at] === character) at++;
    else if (!UNSEEN.test(character)) return undefined;
  }
  const rest = text.slice(at);
  return /^[^⟦]*⟧/.test(rest) ? `⟦${rest}` : rest;
}
