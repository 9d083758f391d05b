// Where values are bare text between tags, a server's parser can put a value's end in the wrong place.

import { mayBeText } from "../families/description.ts";
import type { Format } from "../families/format.ts";
import type { ParserSlip } from "../turn/plan.ts";
import { familiesOf } from "./spellings.ts";
import { syntaxesOf } from "./syntax/compile.ts";
import type { CallSyntax } from "./syntax/syntax.ts";

/** More than the tags between one call's end and the next one's name. */
const MAX_GAP = 128;

export interface ParsedBy {
  format: Format;
  tools: readonly string[];
  /** The server is known to have a parser that is fit for the model, so a tag that a file could hold is taken as meant. */
  isTrusted: boolean;
}

/** How a key or a value that a server has parsed shows that its parser slipped, if it does. */
export function slipIn(text: string, { format, tools, isTrusted }: ParsedBy): ParserSlip | undefined {
  const syntaxes = familiesOf(format)
    .flatMap(syntaxesOf)
    .filter(({ delimiters }) => delimiters.length);
  if (syntaxes.some((syntax) => swallowsCall(text, syntax, tools))) return "swallowed-call";
  return syntaxes.some((syntax) => hasStrayDelimiter(text, syntax, isTrusted)) ? "stray-delimiter" : undefined;
}

/** As in `log rotation<|"|>`: one of the tokens that bound a value is stuck to its edge, and has no partner in it. */
function hasStrayDelimiter(value: string, { delimiters }: CallSyntax, isTrusted: boolean): boolean {
  const text = value.trim();
  const atEdge = delimiters.find((delimiter) => text.startsWith(delimiter) || text.endsWith(delimiter));
  if (!atEdge || (isTrusted && mayBeText(atEdge))) return false;
  const rest = text.startsWith(atEdge) ? text.slice(atEdge.length) : text.slice(0, -atEdge.length);
  return rest !== "" && rest === rest.trim() && !delimiters.some((delimiter) => rest.includes(delimiter));
}

/** As in `a.py</parameter>⏎</function>⏎<function=run>…`: it closes what it never opened, and opens a call. */
function swallowsCall(value: string, { openers, closers, delimiters }: CallSyntax, tools: readonly string[]): boolean {
  const firstOf = (markers: readonly string[]): number =>
    Math.min(...markers.map((marker) => value.indexOf(marker)).filter((at) => at >= 0));
  const [closed, opened] = [firstOf([...closers, ...delimiters]), firstOf(openers)];
  if (!(closed < opened && opened - closed < MAX_GAP)) return false;
  const names = value.slice(opened, opened + 2 * MAX_GAP).split(/[^\w.-]+/);
  return tools.some((name) => names.includes(name));
}
