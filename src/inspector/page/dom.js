/**
 * Makes an element. A string among its children becomes a text node, so no text is ever read as markup.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML" | "style">>} properties
 * @param {(Node | string | undefined)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * One of the elements in index.html.
 *
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${kind.name} with the id ${id}.`);
}

/**
 * Listens for an input that leaves nothing of the text that was there, such as a paste over all of it.
 *
 * @param {HTMLTextAreaElement} field
 * @param {() => void} listener
 * @returns {void}
 */
export function onReplace(field, listener) {
  let isPartlyKept = false;
  field.addEventListener("beforeinput", () => {
    isPartlyKept = (field.value.slice(0, field.selectionStart) + field.value.slice(field.selectionEnd)).trim() !== "";
  });
  field.addEventListener("input", () => {
    if (!isPartlyKept || !field.value.trim()) listener();
    isPartlyKept = false;
  });
}
