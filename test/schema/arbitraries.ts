// Schemas and values over a few keys and scalars, so that a value often fits its schema or nearly does.
import fc from "fast-check";

const KEYS = ["a", "b", "c"];
const key = fc.constantFrom(...KEYS);
const scalar = fc.constantFrom(null, true, 0, 1, 2.5, "", "a", "1", "true", "null", "[1]", "{}", '"é😀\n'.repeat(40));
const type = fc.constantFrom("string", "integer", "number", "boolean", "null", "object", "array");
const byKey = (member) => fc.dictionary(key, member, { maxKeys: 3, noNullPrototype: true });
const some = (keywords) => fc.record(keywords, { requiredKeys: [], noNullPrototype: true });

function valueOfDepth(depth) {
  if (!depth) return scalar;
  const member = valueOfDepth(depth - 1);
  return fc.oneof(scalar, scalar, fc.array(member, { maxLength: 3 }), byKey(member));
}

const leaf = fc.oneof(
  fc.record({ type }),
  fc.record({ type }),
  fc.record({ type: fc.uniqueArray(type, { minLength: 1, maxLength: 3 }), nullable: fc.boolean() }),
  fc.record({ enum: fc.array(valueOfDepth(1), { minLength: 1, maxLength: 4 }) }),
  fc.record({ const: scalar }),
  fc.constantFrom(true, false, { minimum: 1 }, { maxLength: 1 }, { pattern: "^a" }, { format: "email" }),
  fc.constantFrom({ $ref: "#" }, { $ref: "#/$defs/shared" }),
);

const objectOf = (member) =>
  fc
    .tuple(byKey(member), some({ required: fc.subarray(KEYS, { maxLength: 1 }), additionalProperties: leaf }))
    .map(([properties, more]) => ({ properties, ...more }));

const combinationOf = (part) =>
  fc
    .tuple(fc.constantFrom("anyOf", "oneOf", "allOf"), fc.array(part, { minLength: 1, maxLength: 3 }))
    .map(([keyword, parts]) => ({ [keyword]: parts }));

function schemaOfDepth(depth) {
  if (!depth) return leaf;
  const inner = schemaOfDepth(depth - 1);
  return fc.oneof(
    { arbitrary: leaf, weight: 3 },
    objectOf(inner),
    combinationOf(inner),
    some({ items: inner, prefixItems: fc.array(inner, { maxLength: 1 }), minItems: fc.nat(2), maxItems: fc.nat(3) }),
    some({ not: leaf, patternProperties: fc.record({ "^a": leaf }), unevaluatedProperties: leaf }),
  );
}

const root = objectOf(schemaOfDepth(2));

export const schemasWithValues = fc.record({
  schema: fc
    .tuple(fc.oneof(root, combinationOf(root)), objectOf(leaf))
    .map(([schema, shared]) => ({ ...schema, $defs: { shared } })),
  value: byKey(valueOfDepth(2)),
});
