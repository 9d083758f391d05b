// From a template's print of one call, and of two, to the shapes in which its model may write calls.

import type { ArgumentsShape, CallShape, Frame, NamedCalls, Tags } from "../../families/description.ts";
import { parseJson } from "../../json/json-text.ts";
import { JsonNesting } from "../../json/nesting.ts";
import { isObject } from "../../turn/turn.ts";
import { around, type Markup, withoutEnd } from "./markup.ts";
import { WORDS } from "./sample-turns.ts";

const [KEY, NEXT_KEY] = WORDS.keys;
const [VALUE, LAST_VALUE] = WORDS.values;
/** Stands for a call's id, so that the markup of two calls is the same. */
const ID = "\0";

/** One call's name and arguments in a print: the text on either side, and how to describe what is between. */
interface Found {
  before: string;
  after: string;
  shapes(frame: Split): CallShape[];
}

/** The markup around the calls of a turn. */
interface Split {
  section: Tags;
  each: Tags;
  separator: string;
}

export function deriveCalls(one: string, two: string | undefined, markup: Markup): CallShape[] {
  const find = (print: string, name: string): Found | undefined => {
    const text = WORDS.ids.reduce((all, id) => all.replaceAll(id, ID), print);
    return findEnvelope(text, name) ?? findNamed(text, name, markup);
  };
  const only = find(one, WORDS.names[0]);
  if (!only) return [];
  const first = two === undefined ? undefined : find(two, WORDS.names[0]);
  const between = first && find(first.after, WORDS.names[1])?.before;
  return only.shapes(splitFrame(only, between, markup));
}

/** What also stands between two calls belongs to each call, and the rest to their section. */
function splitFrame({ before, after }: Found, between: string | undefined, markup: Markup): Split {
  if (between === undefined)
    return { section: { open: "", close: "" }, each: { open: before, close: after }, separator: "" };
  const open = markup.sharedEnd(before, between).trimStart();
  const gap = withoutEnd(between, open);
  const close = markup.sharedStart(after, gap).trimEnd();
  const section = { open: withoutEnd(before, open), close: after.slice(close.length) };
  return { section, each: { open, close }, separator: gap.slice(close.length) };
}

function tagsIfAny({ open, close }: Tags): Tags | undefined {
  return open.trim() ? { open: open.trimStart(), close: close.trimEnd() } : undefined;
}

/** For calls that begin with no marker of their own, and may stand in a list. */
function listFrame({ section, each, separator }: Split): Frame & { isList?: boolean } {
  const outer = section.open.trim() ? section : each;
  const isList = /\[\s*$/.test(outer.open) && /^\s*\]/.test(outer.close);
  const frame = isList
    ? {
        section: tagsIfAny({ open: outer.open.replace(/\[\s*$/, ""), close: outer.close.replace(/^\s*\]/, "") }),
        isList,
      }
    : { section: tagsIfAny(section), wrapper: tagsIfAny(each), separator };
  return frame.section || frame.wrapper ? frame : { ...frame, bare: "usual" };
}

/** The JSON object with which a text opens, and the text after it. */
function objectAt(text: string): { value: Record<string, unknown>; after: string } | undefined {
  const json = new JsonNesting().take(text);
  const value = parseJson(json.replaceAll(ID, ""));
  return isObject(value) ? { value, after: text.slice(json.length) } : undefined;
}

const holdsArguments = (value: unknown): boolean => isObject(value) && value[KEY] === VALUE;

/** `{"name": "f", "arguments": {…}}`, under any keys. */
function findEnvelope(text: string, name: string): Found | undefined {
  const start = text.lastIndexOf("{", Math.min(text.indexOf(`"${name}"`), text.indexOf(`"${KEY}"`) - 2));
  const starts = [start, text.lastIndexOf("{", start - 1)].filter((at) => at >= 0);
  for (const at of starts) {
    const { value = {}, after = "" } = objectAt(text.slice(at)) ?? {};
    const keyOf = (fits: (member: unknown) => boolean): string | undefined =>
      Object.keys(value).find((key) => fits(value[key]));
    const named = { name: keyOf((member) => member === name), arguments: keyOf(holdsArguments) };
    if (!named.arguments || !(named.name || named.arguments === name)) continue;
    const keys = named.name ? { ...named, index: keyOf((member) => member === "0") } : {};
    return { before: text.slice(0, at), after, shapes: (frame) => [{ syntax: "envelope", ...listFrame(frame), keys }] };
  }
  return undefined;
}

/** A name, and then the arguments in some syntax. */
function findNamed(text: string, name: string, markup: Markup): Found | undefined {
  const [before = "", rest = ""] = around(text, name) ?? [];
  const [header, fromKey = ""] = around(rest, KEY) ?? [];
  const [toValue, fromValue = ""] = around(fromKey, VALUE) ?? [];
  const [betweenValues] = around(fromValue, NEXT_KEY) ?? [];
  const [, last] = around(fromValue, LAST_VALUE) ?? [];
  if (header === undefined || toValue === undefined || betweenValues === undefined || last === undefined)
    return undefined;
  const named = (end: string, shape: ArgumentsShape, after: string): Found => ({
    before,
    after,
    shapes: (frame) => namedShapes(frame, end, shape, markup),
  });

  if (header === "(") {
    return { before, after: last.slice(2), shapes: (frame) => [{ syntax: "python", ...listFrame(frame) }] };
  }
  const brace = header.lastIndexOf("{");
  const json = brace < 0 ? undefined : objectAt(rest.slice(brace));
  if (json) {
    const end = header.slice(0, brace);
    const isFenced = end.endsWith("```json\n");
    return named(withoutEnd(end, "```json\n"), { syntax: "json", ...(isFenced && { isFenced }) }, json.after);
  }
  const quote = toValue.slice(1);
  if (header.endsWith("{") && last.startsWith(`${quote}}`)) {
    return named(header.slice(0, -1), { syntax: "quoted", quote }, last.slice(quote.length + 1));
  }
  const [prefix] = around(betweenValues, `</${KEY}>`) ?? [];
  if (prefix) {
    const after = around(last, `</${NEXT_KEY}>`)?.[1] ?? "";
    return named(withoutEnd(header, `${prefix}<`), { syntax: "elements", prefix, item: "item" }, after);
  }
  const open = markup.sharedEnd(header, betweenValues).trimStart();
  const close = withoutEnd(betweenValues, open);
  const after = last.slice(markup.sharedStart(last, close).length);
  return named(withoutEnd(header, open), taggedShape(open, toValue, close, markup), after);
}

/** From the three texts around a key and its value. */
function taggedShape(open: string, toValue: string, close: string, markup: Markup): ArgumentsShape {
  const isQuoted = open.endsWith('"');
  const [, attribute, stated, rest = toValue] = (isQuoted && /^"(?: (\w+)="(true|string)")?(.*)$/s.exec(toValue)) || [];
  const isPadded = rest.endsWith("\n") && close.startsWith("\n");
  const [end, valueOpen] = markup.afterFirst(isPadded ? rest.slice(0, -1) : rest);
  return {
    syntax: "tagged",
    open: isQuoted ? open.slice(0, -1) : open,
    ...(isQuoted && { isQuoted }),
    ...(attribute && { typeAttribute: ` ${attribute}="${stated === "true" ? "{isString}" : "{type}"}"` }),
    end,
    ...(valueOpen && { valueOpen }),
    ...(isPadded && { isPadded }),
    close: isPadded ? close.slice(1) : close,
  };
}

/** @param header What stands between the name and the arguments. */
function namedShapes(
  { section, each, separator }: Split,
  header: string,
  shape: ArgumentsShape,
  markup: Markup,
): NamedCalls[] {
  const isQuoted = each.open.endsWith('"') && header.startsWith('"');
  const [opening = "", afterId] = (isQuoted ? each.open.slice(0, -1) : each.open).trimStart().split(ID);
  const afterName = isQuoted ? header.slice(1) : header;
  const count = /^:0|^ \w+="1"/.exec(afterName)?.[0] ?? "";
  const [idMarker, end] = around(afterName.slice(count.length), ID) ?? [undefined, afterName.slice(count.length)];
  const whole: NamedCalls = {
    syntax: "named",
    section: tagsIfAny(section),
    separator,
    open: opening,
    afterId,
    ...(isQuoted && { isQuoted }),
    ...(count && { suffix: count.replace(":0", ":{index}").replace('"1"', '"{position}"') }),
    idMarker,
    end,
    arguments: shape,
    close: each.close.trimEnd(),
  };
  // A tag around each call is one that the model may leave out, as it does Qwen's `<tool_call>`.
  const [wrapperOpen, open] = markup.afterFirst(opening);
  const [inner] = markup.beforeLast(whole.close);
  const close = inner.trimEnd();
  if (!open.startsWith("<") || !markup.markersIn(close).length) return [whole];
  return [{ ...whole, wrapper: { open: wrapperOpen, close: whole.close.slice(close.length) }, open, close }, whole];
}
