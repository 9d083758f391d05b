import { isObject, type JsonObject, listOf } from "../turn/turn.ts";
import { optionsOf } from "./assertions.ts";
import type { Budget } from "./budget.ts";
import { elementSchema } from "./evaluator.ts";
import { type JsonType, typesNamed } from "./json-type.ts";
import { normalize, targetOf } from "./normalize.ts";

/** One way to satisfy a schema, with `$ref`, `allOf` and unions resolved: a value must fit all of the nodes. */
export interface Alternative {
  nodes: readonly JsonObject[];
  /** Undefined where no node says. */
  types: ReadonlySet<JsonType> | undefined;
}

/** Where the schema says nothing. */
export const ANY: Alternative = { nodes: [], types: undefined };

/** Unions inside `allOf` multiply. A part that would pass this count is left out. */
const MAX_ALTERNATIVES = 1024;

export function allowsType({ types }: Alternative, type: JsonType): boolean {
  return types?.has(type) ?? true;
}

/** Whether the value must be one of a list. */
export function hasOptions({ nodes }: Alternative): boolean {
  return nodes.some((node) => optionsOf(node).length > 0);
}

export function requiredKeys({ nodes }: Alternative): string[] {
  return nodes.flatMap(({ required }) => listOf(required)).filter((key) => typeof key === "string");
}

/** The subschemas that apply to a member. Where `patternProperties` might cover it, none is known to. */
export function memberSchemas({ nodes }: Alternative, key: string | number): unknown[] {
  const schemas = nodes.map((node) => {
    if (typeof key === "number") return elementSchema(node, key);
    if (isObject(node.properties) && Object.hasOwn(node.properties, key)) return node.properties[key];
    return isObject(node.patternProperties) ? undefined : node.additionalProperties;
  });
  return schemas.filter((schema) => schema !== undefined);
}

/**
 * Says what may stand at each place in a value before the value is whole. It errs only towards allowing more: whatever
 * the schema accepts fits one of the alternatives. Equal alternatives are the same object.
 */
export class Alternatives {
  readonly #root: JsonObject;
  readonly #budget: Budget;
  readonly #bySchema = new Map<JsonObject, readonly Alternative[]>();
  readonly #nodeIds = new Map<JsonObject, number>();
  readonly #byNodeIds = new Map<string, Alternative>();

  constructor(root: JsonObject, budget: Budget) {
    this.#root = normalize(root);
    this.#budget = budget;
  }

  ofRoot(): readonly Alternative[] {
    return this.#of(this.#root);
  }

  /** Empty where the member is forbidden. */
  ofMember(parent: Alternative, key: string | number): readonly Alternative[] {
    this.#budget.spend(1 + parent.nodes.length);
    const alternatives = this.#intersect(memberSchemas(parent, key).map((schema) => this.#of(schema)));
    this.#budget.spend(alternatives.length / 4);
    return alternatives;
  }

  #of(schema: unknown): readonly Alternative[] {
    if (!isObject(schema)) return schema === false ? [] : [ANY];
    const known = this.#bySchema.get(schema);
    if (known) return known;
    // A reference that leads back here adds nothing.
    this.#bySchema.set(schema, [ANY]);
    const alternatives = this.#resolve(schema);
    this.#bySchema.set(schema, alternatives);
    return alternatives;
  }

  #resolve(schema: JsonObject): readonly Alternative[] {
    // The `unevaluated` keywords mean something else once they are apart from the branches beside them.
    const { $ref, allOf, anyOf, oneOf, unevaluatedProperties: _, unevaluatedItems: __, ...own } = schema;
    const parts = [typeof $ref === "string" ? targetOf(schema) : true, ...listOf(allOf)];
    const unions = [anyOf, oneOf].map(listOf).filter((branches) => branches.length);
    return this.#intersect([
      // A bare reference adds no node, or a union of two that are alike would double the alternatives.
      $ref !== undefined && !Object.keys(own).length ? [ANY] : this.#ofNode(own),
      ...parts.map((part) => this.#of(part)),
      ...unions.map((branches) => this.#unite(branches.map((branch) => this.#of(branch)))),
    ]);
  }

  #ofNode(node: JsonObject): readonly Alternative[] {
    this.#budget.spend(1);
    this.#nodeIds.set(node, this.#nodeIds.size);
    const types = optionsOf(node).reduce((all, options) => commonTypes(all, options.types), typesNamed(node.type));
    return types?.size === 0 ? [] : [{ nodes: [node], types }];
  }

  #unite(lists: (readonly Alternative[])[]): readonly Alternative[] {
    for (const list of lists) this.#budget.spend(list.length);
    return [...new Set(lists.flat())];
  }

  #intersect(lists: (readonly Alternative[])[]): readonly Alternative[] {
    let all = lists[0] ?? [ANY];
    for (const list of lists.slice(1)) {
      if (all.length > 1 && list.length > 1 && all.length * list.length > MAX_ALTERNATIVES) continue;
      all = this.#unite(all.map((first) => list.flatMap((second) => this.#join(first, second))));
    }
    return all;
  }

  #join(first: Alternative, second: Alternative): Alternative[] {
    if (first === ANY || second === ANY) return [first === ANY ? second : first];
    const types = commonTypes(first.types, second.types);
    if (types?.size === 0) return [];
    const nodes = [...new Set([...first.nodes, ...second.nodes])];
    this.#budget.spend(nodes.length);
    const ids = nodes.map((node) => this.#nodeIds.get(node)).join();
    const joined = this.#byNodeIds.get(ids) ?? { nodes, types };
    this.#byNodeIds.set(ids, joined);
    return [joined];
  }
}

function commonTypes(first: Alternative["types"], second: Alternative["types"]): Alternative["types"] {
  return first && second ? new Set([...first].filter((type) => second.has(type))) : (first ?? second);
}
