import { anyOf } from "../text/any-of.ts";
import type { Input, Reading } from "../text/input.ts";
import { characterOf, JSON_ESCAPE } from "./escapes.ts";

/** Takes more of a string, in JSON's spelling and as it was written. It never ends inside an escape or a surrogate pair. */
export type OnPart = (json: string, source: string) => void;

export interface QuoteRules {
  close: string;
  /** The escapes that count. Any other backslash stands for itself. With none given, it does not even hide a quote. */
  escapes?: RegExp;
  /** A quote closes the string only before punctuation, since a model may have left those inside it unescaped. */
  isLoose?: boolean;
}

const HIGH_ESCAPE = String.raw`\\u[dD][89abAB][\da-fA-F]{2}`;
const ANY_ESCAPE = String.raw`\\(?:x[\da-fA-F]{0,2}|u[\da-fA-F]{0,4}|U[\da-fA-F]{0,8}|[0-7]{1,3}|[^])?`;
const ESCAPED_CHARACTER = new RegExp(String.raw`(?:${HIGH_ESCAPE})?${ANY_ESCAPE}|[\ud800-\udbff][\udc00-\udfff]?`, "y");
const PAIR = /[\ud800-\udbff][\udc00-\udfff]?/y;
/** The start of a character, at which the text so far ends. */
const UNFINISHED = new RegExp(
  String.raw`(?:[\ud800-\udbff]|${HIGH_ESCAPE})?(?:\\(?:x[\da-fA-F]?|u[\da-fA-F]{0,3}|U[\da-fA-F]{0,7}|[0-7]{1,2})?)?$`,
  "y",
);
const WHOLE_JSON_ESCAPE = new RegExp(`^${JSON_ESCAPE.source}$`);
/** What follows a string's real end: punctuation, a comment, or a gap where a comma was left out. */
const AFTER_STRING = /\s*(?:[,:}\]]|\/\/ )|\s+["']/y;

/** One kind of string, and its reader. */
export class Quote {
  readonly #rules: QuoteRules;
  /** Text that needs no closer look. The count is bounded because the engine keeps a place on its stack for each repeat. */
  readonly #run: RegExp;
  /** An escape, or a character that JSON must escape. */
  readonly #special: RegExp;

  constructor(rules: QuoteRules) {
    const { close, escapes } = rules;
    const stops = anyOf([close.charAt(0)]);
    // What JSON forbids comes alone, so that a strict reader stops at the same place however the text is split.
    const usual = escapes
      ? String.raw`[^${stops}\\\0-\x1f\ud800-\udbff]+|(?!${anyOf([close])}|${HIGH_ESCAPE})${JSON_ESCAPE.source}`
      : String.raw`[^${stops}\ud800-\udbff]+`;
    this.#rules = rules;
    this.#run = new RegExp(String.raw`(?:${usual}|[\ud800-\udbff][\udc00-\udfff]){1,4096}`, "y");
    this.#special = new RegExp(String.raw`${escapes?.source ?? "(?!)"}|[\\"\0-\x1f]`, "g");
  }

  /**
   * Reads a string whose opening has been read. Says whether it was closed, with no doubt of where or of what it holds.
   * A character that the end of the text may have cut is left out.
   */
  *read(input: Input, onPart: OnPart): Reading<boolean> {
    const { close, escapes, isLoose } = this.#rules;
    let written = "";
    let innerQuotes = 0;
    while (yield* input.nextCharacter()) {
      let source = input.takeMatch(this.#run);
      const isJson = source !== "" && close === '"' && escapes === JSON_ESCAPE;
      if (!source && (yield* input.literal(close))) {
        if (!isLoose || !(yield* input.nextVisible()) || input.sees(AFTER_STRING)) {
          // Quotes left unescaped inside a string come in pairs. A lone one means that its end was misjudged.
          return innerQuotes % 2 === 0 && !(escapes && isAmbiguousPath(written, escapes));
        }
        if ((yield* input.nextVisible()) === "+") return false;
        innerQuotes++;
        source = close;
      } else if (!source) {
        while (input.sees(UNFINISHED) && !input.isEnded) yield;
        if (input.takeMatch(UNFINISHED)) continue;
        source = input.takeMatch(escapes ? ESCAPED_CHARACTER : PAIR) || input.take(1);
      }
      written += source;
      onPart(isJson ? source : source.replace(this.#special, inJson), source);
    }
    return false;
  }
}

function inJson(special: string): string {
  if (WHOLE_JSON_ESCAPE.test(special)) return special;
  return JSON.stringify(special.length > 1 ? characterOf(special) : special).slice(1, -1);
}

/** In `C:\Users\tom` the backslashes were plainly never escaped, so `\t` is no tab. `.\d+\n` is a pattern, and no path. */
function isAmbiguousPath(written: string, escapes: RegExp): boolean {
  if (!/^(?:[A-Za-z]:\\|\.\.?\\(?![dsw][+*?{\\]))/.test(written)) return false;
  const found: string[] = written.match(new RegExp(String.raw`${escapes.source}|\\`, "g")) ?? [];
  return found.includes("\\") && found.some((one) => /^\\[abfnrtv]/.test(one));
}
