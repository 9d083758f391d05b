import { onReplace } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** The value of the list's entry for what the user brought. */
export const OWN = "";

/**
 * Ties a list of examples to a form. Each entry keeps what was typed under it, so moving through the list loses
 * nothing. Replacing an example's whole text takes the example's settings away, and makes the text the user's own
 * unless that entry already holds one. An example that is left empty comes back.
 *
 * @param {HTMLSelectElement} list
 * @param {HTMLTextAreaElement} text
 * @param {Field[]} settings
 * @param {(entry: string) => string[]} valuesOf An example's text and then its settings. Those left out are empty.
 * @returns {void}
 */
export function setUpExampleList(list, text, settings, valuesOf) {
  const fields = [text, ...settings];
  /** @type {Map<string, string[]>} */
  const drafts = new Map();
  /** @type {Set<string>} The examples whose entries hold a text of the user's instead. */
  const replaced = new Set();
  let shown = OWN;

  function show() {
    drafts.set(
      shown,
      fields.map(({ value }) => value),
    );
    if (shown !== OWN && !text.value.trim()) forget(shown);
    shown = list.value;
    const values = drafts.get(shown) ?? valuesOf(shown);
    for (const [index, field] of fields.entries()) field.value = values[index] ?? "";
  }

  /** @param {string} entry */
  function forget(entry) {
    drafts.delete(entry);
    replaced.delete(entry);
  }

  function makeOwn() {
    if (shown === OWN || replaced.has(shown)) return;
    const [, ...example] = valuesOf(shown);
    const [ownText = "", ...own] = drafts.get(OWN) ?? [];
    for (const [index, field] of settings.entries()) {
      if (field.value === (example[index] ?? "")) field.value = own[index] ?? "";
    }
    if (ownText.trim()) {
      replaced.add(shown);
      return;
    }
    forget(shown);
    shown = OWN;
    list.value = OWN;
  }

  list.addEventListener("change", show);
  onReplace(text, makeOwn);
  show();
}
