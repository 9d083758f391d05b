import { onReplace } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** The value of the list's entry for what the user brought. */
export const OWN = "";

/**
 * Ties a list of examples to a form. Each entry keeps what was typed under it, so moving through the list loses
 * nothing. Replacing an example's whole text makes it the user's own, and takes the example's settings away.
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
  let shown = OWN;

  function show() {
    drafts.set(
      shown,
      fields.map(({ value }) => value),
    );
    shown = list.value;
    const values = drafts.get(shown) ?? valuesOf(shown);
    for (const [index, field] of fields.entries()) field.value = values[index] ?? "";
  }

  function makeOwn() {
    if (shown === OWN) return;
    const [, ...example] = valuesOf(shown);
    const [, ...own] = drafts.get(OWN) ?? [];
    for (const [index, field] of settings.entries()) {
      if (field.value === (example[index] ?? "")) field.value = own[index] ?? "";
    }
    drafts.delete(shown);
    shown = OWN;
    list.value = OWN;
  }

  list.addEventListener("change", show);
  onReplace(text, makeOwn);
  show();
}
