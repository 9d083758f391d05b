// The keywords that look at a value itself and hold no subschema.
import { format, type Schema, validate } from "@cfworker/json-schema";
import { rounded } from "../turn/exact-integer.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import type { Budget } from "./budget.ts";
import { type JsonType, typeOf, typesNamed } from "./json-type.ts";
import { compilePattern, type Pattern } from "./pattern.ts";
import { both, invalid, isInvalid, missing, unchecked, type Verdict, wrongType } from "./verdict.ts";

const NUMBER_LIMITS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const LIMITS_BY_TYPE: Partial<Record<JsonType, string[]>> = {
  number: NUMBER_LIMITS,
  integer: NUMBER_LIMITS,
  string: ["minLength", "maxLength"],
  array: ["minItems", "maxItems"],
  object: ["minProperties", "maxProperties"],
};
/** The library's tests for other formats can backtrack. */
const CHECKED_FORMATS = new Set(["date", "time", "date-time", "uuid", "ipv4"]);

const CHARACTERS_PER_STEP = 20;
const PATTERN_COMPILE_STEPS = 500;
const OPTIONS_SHOWN = 20;

interface Options {
  /** The canonical JSON of each allowed value. */
  texts: ReadonlySet<string>;
  types: ReadonlySet<JsonType>;
  refusal: Verdict;
}

const enums = new WeakMap<unknown[], Options>();
const constants = new WeakMap<JsonObject, unknown[]>();

/** What a schema's `enum` and `const` allow, indexed once so that a long list costs no more than a short one. */
export function optionsOf(node: JsonObject): Options[] {
  if (node.const !== undefined && !constants.has(node)) constants.set(node, [node.const]);
  return [node.enum, constants.get(node)].filter(Array.isArray).map((values) => {
    const options = enums.get(values) ?? indexOptions(values);
    enums.set(values, options);
    return options;
  });
}

function indexOptions(values: unknown[]): Options {
  const texts = values.map(canonical);
  const shown = texts.slice(0, OPTIONS_SHOWN).join(", ") + (texts.length > OPTIONS_SHOWN ? ", …" : "");
  return {
    texts: new Set(texts),
    types: new Set(values.map(rounded).map(typeOf)),
    refusal: invalid(`Expected one of: ${shown}.`),
  };
}

/** JSON that is the same for equal values, whatever the order of their keys. */
function canonical(given: unknown): string {
  const value = rounded(given);
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

export class Assertions {
  readonly #budget: Budget;
  readonly #types = new Map<unknown, ReadonlySet<JsonType> | undefined>();
  readonly #patterns = new Map<unknown, Pattern | undefined>();

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  /** `type`, `enum`, `const` and `required`, which every schema is held to. */
  checkBasics(value: unknown, node: JsonObject): Verdict {
    const verdict = node.type === undefined ? undefined : this.#checkType(value, node.type);
    if (isInvalid(verdict)) return verdict;
    if (node.enum !== undefined || node.const !== undefined) {
      const refused = optionsOf(node).find(
        ({ types, texts }) => !types.has(typeOf(value)) || !texts.has(this.#canonical(value)),
      );
      if (refused) return refused.refusal;
    }
    return isObject(value) ? both(verdict, this.checkRequired(value, node.required)) : verdict;
  }

  checkRequired(value: JsonObject, keys: unknown): Verdict {
    if (!Array.isArray(keys)) return undefined;
    this.#budget.spend(keys.length / 4);
    const key = keys.find((name) => typeof name === "string" && !Object.hasOwn(value, name));
    return key === undefined ? undefined : missing(key);
  }

  /** The keywords that only a strict schema is held to. */
  checkLimits(value: unknown, node: JsonObject): Verdict {
    let verdict: Verdict;
    for (const keyword of LIMITS_BY_TYPE[typeOf(value)] ?? []) {
      const limit = node[keyword];
      if (limit === undefined || limit === null || limit === false) continue;
      verdict = both(verdict, this.#checkLimit(value, keyword, node));
    }
    if (typeof value === "string") {
      if (node.pattern !== undefined) verdict = both(verdict, this.checkPattern(value, node.pattern));
      if (typeof node.format === "string") verdict = both(verdict, this.#checkFormat(value, node.format));
    }
    if (node.uniqueItems === true && Array.isArray(value)) {
      const distinct = new Set(value.map((item) => this.#canonical(item)));
      if (distinct.size < value.length) return invalid("The array has duplicate items.");
    }
    return verdict;
  }

  checkPattern(text: string, source: unknown): Verdict {
    if (!this.#patterns.has(source)) {
      this.#budget.spend(PATTERN_COMPILE_STEPS);
      this.#patterns.set(source, compilePattern(source));
    }
    const pattern = this.#patterns.get(source);
    if (!pattern) return unchecked("The pattern is too large, or needs a look-around or a back-reference.");
    this.#budget.spend(1 + (pattern.size * text.length) / CHARACTERS_PER_STEP);
    return pattern.test(text) ? undefined : invalid(`String does not match pattern "${source}".`);
  }

  #checkType(value: unknown, keyword: unknown): Verdict {
    if (!this.#types.has(keyword)) this.#types.set(keyword, typesNamed(keyword));
    const types = this.#types.get(keyword);
    if (!types) return unchecked("The schema names a type that JSON Schema does not have.");
    return types.has(typeOf(value)) ? undefined : wrongType(types, typeOf(value));
  }

  #checkLimit(value: unknown, keyword: string, node: JsonObject): Verdict {
    const limit = rounded(node[keyword]);
    if (typeof limit !== "number") return unchecked(`The schema's ${keyword} is not a number.`);
    if (isObject(value)) this.#budget.spend(Object.keys(value).length);
    return this.#askLibrary(value, { [keyword]: limit });
  }

  #checkFormat(text: string, name: string): Verdict {
    if (CHECKED_FORMATS.has(name)) return this.#askLibrary(text, { format: name });
    // A format that JSON Schema does not define, such as `binary`, is a note and demands nothing.
    return Object.hasOwn(format, name) ? unchecked(`The format "${name}" is not checked.`) : undefined;
  }

  #askLibrary(value: unknown, schema: Schema): Verdict {
    this.#budget.spend(1 + (typeof value === "string" ? value.length / CHARACTERS_PER_STEP : 0));
    const [error] = validate(value, schema, "2020-12", {}).errors;
    return error && invalid(error.error);
  }

  #canonical(value: unknown): string {
    const text = canonical(value);
    this.#budget.spend(text.length / (typeof value === "object" ? 2 : CHARACTERS_PER_STEP));
    return text;
  }
}
