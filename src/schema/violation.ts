import { format, type Schema, validate } from "@cfworker/json-schema";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { isKnownType, mapSchema, withNullable, without } from "./map-schema.ts";
import { compilePattern, type Pattern } from "./pattern.ts";
import { resolveRef } from "./pointer.ts";

/** All that a schema which is not strict is held to: a second generation must never be spent on a nicety. */
const LOOSE_KEYWORDS = new Set(
  "type required enum additionalProperties nullable properties items prefixItems anyOf allOf $ref".split(" "),
);
/** These would run a client's pattern on JavaScript's backtracking engine, or hide the count of the validator's work. */
const UNCHECKED_KEYWORDS = new Set(["patternProperties", "$recursiveRef"]);
/** These can refuse more when another keyword is left out: `{not: {format: "email"}}` would refuse everything. */
const DEPENDENT_KEYWORDS = new Set("not if then else maxContains unevaluatedProperties unevaluatedItems".split(" "));
/** The validator's tests for other formats can backtrack. */
const CHECKED_FORMATS = new Set(["date", "time", "date-time", "uuid", "ipv4"]);

/** Visits to subschemas in one check. References can multiply them without end. */
const MAX_STEPS = 100_000;
const PATTERN_STEPS_PER_VISIT = 200;
const PATTERN_COMPILE_STEPS = 500;
/** `uniqueItems` compares every pair. */
const MAX_JSON_FOR_UNIQUE_ITEMS = 16_384;

/**
 * Says how some valid JSON breaks a schema, or gives undefined. A schema that cannot be read, or that would take
 * too long to apply, checks nothing.
 */
export function findViolation(json: string, schema: JsonObject | undefined, strict: boolean): string | undefined {
  if (!schema) return undefined;
  const check = new Check(schema, strict, json.length <= MAX_JSON_FOR_UNIQUE_ITEMS);
  try {
    return check.run(JSON.parse(json));
  } catch {
    return undefined;
  } finally {
    check.dispose();
  }
}

/** One run of the validator, on a copy of the schema that is safe to run and that counts the work done. */
class Check {
  readonly #root: JsonObject;
  readonly #strict: boolean;
  readonly #checksUniqueness: boolean;
  readonly #targets = new Map<string, Schema>();
  readonly #formats: string[] = [];
  #steps = 0;
  /** Whether the copy leaves out anything that the schema demands. */
  #hasLoosened = false;
  #skipsDependents = false;

  constructor(root: JsonObject, strict: boolean, checksUniqueness: boolean) {
    this.#root = root;
    this.#strict = strict;
    this.#checksUniqueness = checksUniqueness;
  }

  run(value: unknown): string | undefined {
    const violation = this.#validate(value);
    if (!violation || !this.#strict || !this.#hasLoosened) return violation;
    this.#skipsDependents = true;
    this.#targets.clear();
    this.#steps = 0;
    return this.#validate(value);
  }

  #validate(value: unknown): string | undefined {
    const lookup = new Proxy({}, { get: (_, ref: string) => this.#target(ref) });
    const { valid, errors } = validate(value, this.#target("#"), "2020-12", lookup);
    if (valid) return undefined;
    const error = errors.findLast(({ keyword }) => keyword !== "false") ?? errors[0];
    return `${error?.instanceLocation}: ${error?.error}`.replace(/format "(pattern) \d+ /, '$1 "').slice(0, 300);
  }

  dispose(): void {
    for (const name of this.#formats) delete format[name];
  }

  #target(ref: string): Schema {
    const known = this.#targets.get(ref);
    if (known !== undefined) return known;
    const target = mapSchema(resolveRef(this.#root, ref) ?? true, (node) => this.#prepare(node)) as Schema;
    this.#targets.set(ref, target);
    return target;
  }

  #prepare({ oneOf, pattern, $defs: _, definitions: __, ...written }: JsonObject): JsonObject {
    this.#spend(1);
    const node = without(written, (keyword) => this.#skips(keyword, written[keyword]));
    this.#hasLoosened ||= oneOf !== undefined || Object.keys(node).length < Object.keys(written).length;
    // Whether just one branch fits cannot be told once keywords have been left out of them.
    const parts: unknown[] = Array.isArray(oneOf) ? [{ anyOf: oneOf }] : [];
    if (this.#strict && pattern !== undefined) parts.push({ format: this.#formatFor(pattern) });
    if (parts.length) node.allOf = parts.concat(node.allOf ?? []);
    // The validator reads this keyword at each visit, which is the one place to count its work.
    return Object.defineProperty(withNullable(node), "$recursiveRef", { get: () => this.#spend(1) });
  }

  #skips(keyword: string, value: unknown): boolean {
    if (keyword === "type") return !isKnownType(value);
    if (keyword === "required" || keyword === "enum") return !Array.isArray(value);
    if (keyword === "properties") return !isObject(value);
    if (!this.#strict) return !LOOSE_KEYWORDS.has(keyword);
    if (DEPENDENT_KEYWORDS.has(keyword)) return this.#skipsDependents;
    if (keyword === "format") return !CHECKED_FORMATS.has(String(value));
    return UNCHECKED_KEYWORDS.has(keyword) || (keyword === "uniqueItems" && !this.#checksUniqueness);
  }

  /** The validator takes no other regular expression engine, but it does take new formats. */
  #formatFor(source: unknown): string {
    const name = `pattern ${this.#formats.length} ${source}`;
    let compiled: { pattern: Pattern | undefined } | undefined;
    this.#formats.push(name);
    format[name] = (text: string): boolean => {
      if (!compiled) this.#spend(PATTERN_COMPILE_STEPS);
      compiled ??= { pattern: compilePattern(source) };
      this.#hasLoosened ||= !compiled.pattern;
      this.#spend(((compiled.pattern?.size ?? 0) * text.length) / PATTERN_STEPS_PER_VISIT);
      return compiled.pattern?.test(text) ?? true;
    };
    return name;
  }

  #spend(steps: number): undefined {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("The schema takes too long to check.");
  }
}
