/**
 * The address of a view of this page. `#traffic` alone would be resolved against the page's `<base>`, and load it anew.
 *
 * @param {string} view
 * @returns {string}
 */
export function addressOf(view) {
  return new URL(`#${view}`, location.href).href;
}
