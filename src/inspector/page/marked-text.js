import { element } from "./dom.js";

/** A tag with a bar, as in `<|end|>`, `<｜tool▁sep｜>`, `<tool_call|>` and `<｜DSML｜invoke name="f">`. */
const BARRED = /<\/?[|｜][^<>\n]{1,200}>|<\w{1,32}\|>/;
const TAG =
  /<\/?(?:\w{1,16}:)?(?:think|tool_\w{1,16}|function\w{0,16}|parameter|invoke|arg_\w{1,16})(?:[= :][^<>\n]{1,200})?>/;
const BRACKETED = /\[\/?(?:TOOL_CALLS|CALL_ID|ARGS|THINK|INST)\]/;
/** A run of one character that shows as nothing or as an ordinary space, or that reorders its neighbours. */
const INVISIBLE = /(?![ \t\n])(?<hidden>[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])\k<hidden>*/u;
const MARKED = new RegExp([BARRED, TAG, BRACKETED, INVISIBLE].map(({ source }) => source).join("|"), "gu");

/**
 * Text with its control tokens and invisible characters marked.
 *
 * @param {string} text
 * @returns {DocumentFragment}
 */
export function markedText(text) {
  const fragment = document.createDocumentFragment();
  let at = 0;
  for (const { 0: found, index, groups } of text.matchAll(MARKED)) {
    fragment.append(text.slice(at, index), element("wbr", {}));
    // Harmony has no line ends between messages. This break is only drawn, so that copied text stays exact.
    const className = found === "<|start|>" && index > 0 && text[index - 1] !== "\n" ? "token new-line" : "token";
    fragment.append(groups?.hidden ? invisibleRun(groups.hidden, found) : element("span", { className }, [found]));
    at = index + found.length;
  }
  fragment.append(text.slice(at));
  return fragment;
}

/**
 * @param {string} character
 * @param {string} run
 * @returns {HTMLElement}
 */
function invisibleRun(character, run) {
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const count = run.length / character.length;
  return element("span", { className: "invisible" }, [count > 1 ? `U+${code}×${count}` : `U+${code}`]);
}
