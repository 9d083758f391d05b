import { isObject, type JsonObject, listOf } from "../turn/turn.ts";
import { Assertions } from "./assertions.ts";
import type { Budget } from "./budget.ts";
import { targetOf } from "./normalize.ts";
import { both, invalid, isInvalid, NOT_ALLOWED, unchecked, under, type Verdict } from "./verdict.ts";

/** The members that some keyword has covered. Gathered only for `unevaluatedProperties` and `unevaluatedItems`. */
type Covered = Set<string | number | typeof UNSURE>;
/** In a `Covered`: a branch that could not be checked may cover more. */
const UNSURE = Symbol("unsure");

const CIRCULAR = unchecked("A reference leads back to itself.");

export function elementSchema({ prefixItems, items }: JsonObject, index: number): unknown {
  return listOf(prefixItems)[index] ?? items;
}

/**
 * Applies normalized subschemas to a value and its members. The walk is not left to a validator library, because it must count
 * its work, keep a client's patterns off a backtracking engine, and carry a third result: `{not: {format: "email"}}`
 * is neither valid nor invalid when the format is not checked.
 *
 * A schema that is not strict is held only to its shape, since a second generation must never be spent on a nicety:
 * types, options, required and unknown properties, and `oneOf` read as `anyOf`.
 */
export class Evaluator {
  readonly #strict: boolean;
  readonly #budget: Budget;
  readonly #assertions: Assertions;
  /** The verdicts of each reference's target by value, so that references which double at each level cost nothing. */
  readonly #verdicts = new Map<unknown, Map<unknown, Verdict>>();

  constructor(strict: boolean, budget: Budget) {
    this.#strict = strict;
    this.#budget = budget;
    this.#assertions = new Assertions(budget);
  }

  check(value: unknown, schema: unknown, outer?: Covered): Verdict {
    this.#budget.spend(1);
    if (!isObject(schema)) return schema === false ? NOT_ALLOWED : undefined;
    const rest = this.#strict ? unevaluatedSchema(value, schema) : undefined;
    const covered: Covered | undefined = rest === undefined ? outer : new Set();

    let verdict = this.#assertions.checkBasics(value, schema);
    if (!isInvalid(verdict)) verdict = both(verdict, this.#checkMembers(value, schema, covered));
    if (!isInvalid(verdict)) verdict = both(verdict, this.#checkParts(value, schema, covered));
    if (!isInvalid(verdict) && this.#strict) verdict = both(verdict, this.#checkStrictly(value, schema, covered));
    if (verdict || rest === undefined || !covered) return verdict;
    return this.#checkUnevaluated(value as JsonObject, rest, covered, outer);
  }

  #all<Item>(items: readonly Item[], check: (item: Item, index: number) => Verdict): Verdict {
    this.#budget.spend(items.length / 4);
    let verdict: Verdict;
    for (let index = 0; index < items.length && !isInvalid(verdict); index++) {
      verdict = both(verdict, check(items[index] as Item, index));
    }
    return verdict;
  }

  #checkMembers(value: unknown, node: JsonObject, covered?: Covered): Verdict {
    if (Array.isArray(value) && (node.items ?? node.prefixItems) !== undefined) {
      return this.#all(value, (item, index) => this.#checkMember(index, item, elementSchema(node, index), covered));
    }
    if (!isObject(value) || (node.properties ?? node.additionalProperties ?? node.patternProperties) === undefined) {
      return undefined;
    }
    return this.#all(Object.keys(value), (key) => this.#checkProperty(key, value[key], node, covered));
  }

  #checkMember(key: string | number, member: unknown, schema: unknown, covered?: Covered): Verdict {
    if (schema === undefined) return undefined;
    covered?.add(key);
    return under(key, this.check(member, schema));
  }

  #checkProperty(key: string, member: unknown, node: JsonObject, covered?: Covered): Verdict {
    const { properties, patternProperties, additionalProperties } = node;
    let isAdditional = !(isObject(properties) && Object.hasOwn(properties, key));
    let verdict = isAdditional ? undefined : this.#checkMember(key, member, (properties as JsonObject)[key], covered);
    if (isObject(patternProperties)) {
      if (!this.#strict) return verdict;
      for (const [pattern, schema] of Object.entries(patternProperties)) {
        const match = this.#assertions.checkPattern(key, pattern);
        if (isInvalid(match)) continue;
        isAdditional = false;
        verdict = both(verdict, match ?? this.#checkMember(key, member, schema, covered));
      }
    }
    return isAdditional ? this.#checkMember(key, member, additionalProperties, covered) : verdict;
  }

  #checkParts(value: unknown, node: JsonObject, covered?: Covered): Verdict {
    const { $ref, allOf, anyOf, oneOf } = node;
    let verdict = typeof $ref === "string" ? this.#checkRef(value, targetOf(node), covered) : undefined;
    if (allOf) {
      const ofParts = this.#all(listOf(allOf), (part) => this.check(value, part, covered));
      verdict = both(verdict, ofParts);
    }
    if (anyOf) verdict = both(verdict, this.#checkUnion(value, listOf(anyOf), false, covered));
    if (oneOf) verdict = both(verdict, this.#checkUnion(value, listOf(oneOf), this.#strict, covered));
    return verdict;
  }

  #checkRef(value: unknown, target: unknown, covered?: Covered): Verdict {
    if (target === undefined) return unchecked("A reference leads nowhere.");
    const verdicts = this.#verdicts.get(target) ?? new Map<unknown, Verdict>();
    this.#verdicts.set(target, verdicts);
    if (verdicts.has(value) && (!covered || verdicts.get(value) === CIRCULAR)) return verdicts.get(value);
    verdicts.set(value, CIRCULAR);
    const verdict = this.check(value, target, covered);
    verdicts.set(value, verdict);
    return verdict;
  }

  #checkUnion(value: unknown, branches: unknown[], isExclusive: boolean, covered?: Covered): Verdict {
    let matches = 0;
    let doubt: Verdict;
    /** The refusal that lies deepest in the value, whose branch is most likely the one that was meant. */
    let refusal: Verdict;
    for (const branch of branches) {
      const verdict = this.#checkBranch(value, branch, covered);
      if (!verdict && !isExclusive && !covered) return undefined;
      if (!verdict) matches++;
      else if (!isInvalid(verdict)) doubt ??= verdict;
      else if (!refusal || verdict.path.length > refusal.path.length) refusal = verdict;
    }
    if (!matches) return doubt ?? refusal;
    if (!isExclusive) return undefined;
    return matches > 1 ? invalid("The value matches more than one branch of oneOf.") : doubt;
  }

  /** Checks a subschema that is allowed to fail, and that covers members only if it does not. */
  #checkBranch(value: unknown, branch: unknown, covered?: Covered): Verdict {
    const own: Covered | undefined = covered && new Set();
    const verdict = this.check(value, branch, own);
    if (!isInvalid(verdict)) for (const key of verdict ? ([UNSURE] as const) : (own ?? [])) covered?.add(key);
    return verdict;
  }

  #checkStrictly(value: unknown, node: JsonObject, covered?: Covered): Verdict {
    let verdict = this.#assertions.checkLimits(value, node);
    if (node.$dynamicRef ?? node.$recursiveRef)
      verdict = both(verdict, unchecked("A dynamic reference is not followed."));
    if (isSchema(node.not)) {
      const inner = this.check(value, node.not);
      if (!isInvalid(inner)) verdict = both(verdict, inner ?? invalid('The value matches the schema under "not".'));
    }
    if (isSchema(node.if)) verdict = both(verdict, this.#checkCondition(value, node, covered));
    if (isObject(value)) return both(verdict, this.#checkKeys(value, node, covered));
    if (!Array.isArray(value) || !isSchema(node.contains)) return verdict;
    return both(verdict, this.#checkContains(value, node, covered));
  }

  #checkCondition(value: unknown, node: JsonObject, covered?: Covered): Verdict {
    const condition = this.#checkBranch(value, node.if, covered);
    if (condition?.status === "unchecked") return condition;
    return this.check(value, condition ? node.else : node.then, covered);
  }

  #checkKeys(value: JsonObject, node: JsonObject, covered?: Covered): Verdict {
    const dependencies = [node.dependentRequired, node.dependentSchemas, node.dependencies].filter(isObject);
    if (!dependencies.length && node.propertyNames === undefined) return undefined;
    return this.#all(Object.keys(value), (key) => {
      const demands = dependencies.filter((byKey) => Object.hasOwn(byKey, key)).map((byKey) => byKey[key]);
      const verdict = this.#all(demands, (demand) =>
        Array.isArray(demand) ? this.#assertions.checkRequired(value, demand) : this.check(value, demand, covered),
      );
      return both(verdict, under(key, this.check(key, node.propertyNames)));
    });
  }

  #checkContains(items: unknown[], { contains, minContains, maxContains }: JsonObject, covered?: Covered): Verdict {
    const least = typeof minContains === "number" ? minContains : 1;
    const most = typeof maxContains === "number" ? maxContains : Infinity;
    const verdicts = items.map((item) => this.check(item, contains));
    const doubts = verdicts.filter((verdict) => verdict?.status === "unchecked");
    const matches = verdicts.filter((verdict) => !verdict).length;
    for (const [index, verdict] of verdicts.entries()) if (!isInvalid(verdict)) covered?.add(verdict ? UNSURE : index);
    if (matches + doubts.length < least) return invalid('Too few items match the schema under "contains".');
    if (matches > most) return invalid('Too many items match the schema under "contains".');
    return matches < least || matches + doubts.length > most ? doubts[0] : undefined;
  }

  #checkUnevaluated(value: JsonObject | unknown[], schema: unknown, covered: Covered, outer?: Covered): Verdict {
    const members: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    const verdict = this.#all(members, ([key, member]) =>
      this.#checkMember(key, member, covered.has(key) || schema, outer),
    );
    return verdict && covered.has(UNSURE) ? unchecked("Which members are unevaluated cannot be told.") : verdict;
  }
}

function isSchema(keyword: unknown): boolean {
  return isObject(keyword) || typeof keyword === "boolean";
}

function unevaluatedSchema(value: unknown, node: JsonObject): unknown {
  if (Array.isArray(value)) return node.unevaluatedItems;
  return isObject(value) ? node.unevaluatedProperties : undefined;
}
