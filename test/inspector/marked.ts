/** A generation's raw text, with each repair written where it acted. */
export const marked = ({ spans }) => spans.map(({ text, repair }) => text ?? `«${repair}»`).join("");
