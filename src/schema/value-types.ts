// Some families write a call's values as bare text between tags, so only the schema can say what `3.10` is.

import { compact, parseJson } from "../json/json-text.ts";
import { looseTokens, WORDS } from "../json/lexer.ts";
import type { Path } from "../json/literal.ts";
import { fromPython } from "../json/literal.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { type Alternative, Alternatives, ANY, allowsType } from "./alternatives.ts";
import { Assertions } from "./assertions.ts";
import { Budget, withinBudget } from "./budget.ts";
import { type JsonType, typeOf } from "./json-type.ts";
import { isInvalid } from "./verdict.ts";

export type { JsonType };

/** About the least markup that one tagged parameter takes. Each look-up is allowed the work for that much text. */
const CHARACTERS_PER_LOOKUP = 32;

const lookups = new WeakMap<JsonObject, { alternatives: Alternatives; budget: Budget }>();

/** The types that a member may have, with `integer` wherever `number` is. Undefined if the schema does not say. */
export function memberTypes(schema: JsonObject | undefined, path: Path): ReadonlySet<JsonType> | undefined {
  return typesOf(declarationsAt(schema, path).flat());
}

/** Whether the schema names a property, in any of its parts or branches. */
export function declaresMember(schema: JsonObject | undefined, key: string): boolean {
  const nodes = declarationsAt(schema, []).flatMap((list) => list.flatMap((alternative) => alternative.nodes));
  return nodes.some(({ properties }) => isObject(properties) && Object.hasOwn(properties, key));
}

/** The JSON for a bare value. Where the schema allows both a string and another reading, the other one wins. */
export function typedValue(text: string, schema: JsonObject | undefined, path: Path): string {
  const declarations = declarationsAt(schema, path);
  const types = typesOf(declarations.flat());
  const asString = JSON.stringify(text);
  if (!declarations.length || (types?.size === 1 && types.has("string"))) return asString;

  const trimmed = text.trim();
  const json = WORDS.get(trimmed) ?? trimmed;
  const value = parseJson(json);
  if (types && !types.has("string")) return value === undefined ? (structureIn(trimmed) ?? asString) : compact(json);
  if (value === undefined || typeof value === "string") return asString;

  // Where the branches of a union above the member disagree, a string loses nothing and can still be converted.
  const takesValue = declarations.map((list) => list.some((alternative) => takes(alternative, value)));
  const needsString = declarations.some((list, at) => !takesValue[at] && list.some((one) => takes(one, text)));
  return takesValue.includes(true) && !needsString ? compact(json) : asString;
}

/** A list or a dict as Python prints it, which is how some templates show past calls to the model. */
function structureIn(text: string): string | undefined {
  if (!/^[[{(]/.test(text)) return undefined;
  // Python prints none of these escapes, so as in `["\alpha"]` their backslash is one that the model did not double.
  const isPrinted = !/\\(?:[av0-7/]|x[2-9])/.test(text.replaceAll("\\\\", ""));
  const json = (isPrinted ? fromPython(text) : undefined) ?? looseTokens(text)?.join(" ") ?? "";
  return parseJson(json) === undefined ? undefined : compact(json);
}

/** With no type to go by, `7` and `true` may well be text, but a whole object or array is meant as one. */
function takes(alternative: Alternative, value: unknown): boolean {
  const type = typeOf(value);
  if (!allowsType(alternative, type)) return false;
  if (type === "object" || type === "array") return true;
  if (!alternative.types) return type === "string";
  const assertions = new Assertions(new Budget());
  return !withinBudget(() => alternative.nodes.some((node) => isInvalid(assertions.checkBasics(value, node))));
}

function typesOf(alternatives: Alternative[]): ReadonlySet<JsonType> | undefined {
  if (!alternatives.length || alternatives.some(({ types }) => !types)) return undefined;
  return new Set(alternatives.flatMap(({ types }) => [...(types ?? [])]));
}

/** What the member may be: one list for each alternative of its parent that says anything of it. */
function declarationsAt(schema: JsonObject | undefined, path: Path): (readonly Alternative[])[] {
  if (!schema) return [];
  const { alternatives, budget } = lookups.get(schema) ?? startLookups(schema);
  budget.allow(CHARACTERS_PER_LOOKUP);
  const counted = (lists: (readonly Alternative[])[]): (readonly Alternative[])[] => {
    for (const list of lists) budget.spend(list.length);
    return lists;
  };
  const descend = (lists: (readonly Alternative[])[], key: string | number): (readonly Alternative[])[] =>
    counted(
      [...new Set(lists.flat())]
        .filter((parent) => allowsType(parent, typeof key === "number" ? "array" : "object"))
        .map((parent) => alternatives.ofMember(parent, key))
        .filter((list) => list.some((alternative) => alternative !== ANY)),
    );
  return withinBudget(() => path.reduce(descend, counted([alternatives.ofRoot()]))) ?? [];
}

function startLookups(schema: JsonObject): { alternatives: Alternatives; budget: Budget } {
  const budget = new Budget();
  const started = { alternatives: new Alternatives(schema, budget), budget };
  lookups.set(schema, started);
  return started;
}
