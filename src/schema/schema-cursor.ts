import type { JsonObject } from "../turn/turn.ts";
import { type Alternative, Alternatives, ANY, allowsType, hasOptions, requiredKeys } from "./alternatives.ts";
import { Budget, withinBudget } from "./budget.ts";
import { Evaluator } from "./evaluator.ts";
import type { JsonType } from "./json-type.ts";
import { type Finding, invalid, isInvalid, missing, NOT_ALLOWED, type Verdict, wrongType } from "./verdict.ts";

/** An object or array that is open. */
export interface Container {
  type: "object" | "array";
  /** The alternatives that its members so far have not ruled out. Never empty. */
  alternatives: readonly Alternative[];
  /** The count of its members so far, and an object's keys. */
  size: number;
  keys: Set<string>;
  /** The member that is being written, and what it may be. */
  key: string | number;
  candidates: readonly Alternative[];
}

/**
 * Follows a value through its schema as the value is written. Each member narrows what its container may be, so that
 * after `"kind":"circle"` only the circle's members are expected. Where a verdict refuses something, the cursor goes on
 * as if the schema had not spoken of it. Once its budget is spent, it refuses nothing more.
 */
export class SchemaCursor {
  readonly #strict: boolean;
  readonly #budget = new Budget();
  readonly #alternatives: Alternatives;
  readonly #evaluator: Evaluator;
  readonly #outer: Container[] = [];
  #container: Container;
  #isChecking = true;

  constructor(schema: JsonObject, strict: boolean) {
    this.#strict = strict;
    this.#alternatives = new Alternatives(schema, this.#budget);
    this.#evaluator = new Evaluator(strict, this.#budget);
    const roots = this.#attempt(() => this.#alternatives.ofRoot()) ?? [];
    this.#container = opened("object", roots);
  }

  get container(): Readonly<Container> {
    return this.#container;
  }

  get isChecking(): boolean {
    return this.#isChecking;
  }

  get isAtRoot(): boolean {
    return this.#outer.length === 0;
  }

  /** The keys that lead to the open container. */
  get path(): (string | number)[] {
    return this.#outer.map(({ key }) => key);
  }

  /** Whether the member may be a string other than one of a list. */
  get takesFreeText(): boolean {
    return this.#container.candidates.some((candidate) => allowsType(candidate, "string") && !hasOptions(candidate));
  }

  /** Allows the work for so many more characters. */
  allow(characters: number): void {
    this.#budget.allow(characters);
  }

  stopChecking(): void {
    this.#isChecking = false;
  }

  /** Moves to a member, and says whether it may be there at all. */
  moveTo(key: string | number): Verdict {
    const container = this.#container;
    const candidates = this.#attempt(() => {
      const parents = container.alternatives.filter((parent) => this.#hasRoom(parent));
      return [...new Set(parents.flatMap((parent) => this.#alternatives.ofMember(parent, key)))];
    });
    container.key = key;
    container.candidates = candidates?.length ? candidates : [ANY];
    return candidates?.length === 0 ? NOT_ALLOWED : undefined;
  }

  /** Whether the member may be of a type. */
  checkType(type: JsonType): Verdict {
    const { candidates } = this.#container;
    if (!this.#isChecking || candidates.some((candidate) => allowsType(candidate, type))) return undefined;
    const expected = candidates.flatMap(({ types }) => [...(types ?? [])]);
    return wrongType(expected, type);
  }

  /** Gives the member a whole value if it fits, and otherwise changes nothing. */
  tryValue(value: unknown): Verdict {
    return this.#attempt(() => {
      const { fitting, refusal } = sift(this.#container.candidates, ({ nodes }) => {
        for (const node of nodes) {
          const verdict = this.#evaluator.check(value, node);
          if (isInvalid(verdict)) return verdict;
        }
        return undefined;
      });
      this.#narrow(fitting);
      return refusal;
    });
  }

  /** Leaves the member out if it is optional, and says whether it is. */
  tryOmitting(): boolean {
    const { alternatives, key } = this.#container;
    if (typeof key !== "string") return false;
    const optional = this.#attempt(() => alternatives.filter((parent) => !this.#required(parent).includes(key)));
    if (optional?.length) this.#container.alternatives = optional;
    return Boolean(optional?.length);
  }

  /** Counts the member as written. */
  addMember(): void {
    const container = this.#container;
    container.size++;
    if (typeof container.key === "string") container.keys.add(container.key);
  }

  enter(type: Container["type"]): void {
    this.#outer.push(this.#container);
    this.#container = opened(type, this.#container.candidates);
  }

  /** Whether the open container may end here. */
  checkEnd(): Verdict {
    const container = this.#container;
    return this.#attempt(() => {
      const { fitting, refusal } = sift(container.alternatives, (alternative) => this.#lack(alternative));
      if (fitting.length) container.alternatives = fitting;
      return refusal;
    });
  }

  leave(): void {
    const { alternatives } = this.#container;
    this.#container = this.#outer.pop() ?? this.#container;
    this.#attempt(() => this.#narrow(alternatives));
  }

  /** Keeps those of the container's alternatives under which the member can be one of these. */
  #narrow(members: readonly Alternative[]): void {
    const { alternatives, key } = this.#container;
    if (alternatives.length === 1) return;
    const fitting = new Set(members);
    const kept = alternatives.filter((parent) =>
      this.#alternatives.ofMember(parent, key).some((one) => fitting.has(one)),
    );
    if (kept.length) this.#container.alternatives = kept;
  }

  #hasRoom({ nodes }: Alternative): boolean {
    const { type, size } = this.#container;
    if (!this.#strict || type !== "array") return true;
    return !nodes.some(({ maxItems }) => typeof maxItems === "number" && size >= maxItems);
  }

  #lack(alternative: Alternative): Verdict {
    const { type, keys, size } = this.#container;
    if (type === "object") {
      const key = this.#required(alternative).find((required) => !keys.has(required));
      return key === undefined ? undefined : missing(key);
    }
    this.#budget.spend(alternative.nodes.length);
    const unmet = alternative.nodes.find(({ minItems }) => typeof minItems === "number" && size < minItems);
    return this.#strict && unmet ? invalid(`Array has too few items (${size} < ${unmet.minItems}).`) : undefined;
  }

  #required(alternative: Alternative): string[] {
    const keys = requiredKeys(alternative);
    this.#budget.spend(1 + keys.length / 4);
    return keys;
  }

  #attempt<Result>(work: () => Result): Result | undefined {
    const done = this.#isChecking ? withinBudget(() => ({ result: work() })) : undefined;
    this.#isChecking = done !== undefined;
    return done?.result;
  }
}

function opened(type: Container["type"], candidates: readonly Alternative[]): Container {
  const fitting = candidates.filter((candidate) => allowsType(candidate, type));
  return { type, alternatives: fitting.length ? fitting : [ANY], size: 0, keys: new Set(), key: 0, candidates: [ANY] };
}

/** The alternatives that pass a check, or else why the first one does not. */
function sift(
  alternatives: readonly Alternative[],
  check: (alternative: Alternative) => Verdict,
): { fitting: Alternative[]; refusal: Finding | undefined } {
  const verdicts = alternatives.map(check);
  const fitting = alternatives.filter((_, at) => !verdicts[at]);
  return { fitting, refusal: fitting.length ? undefined : verdicts[0] };
}
