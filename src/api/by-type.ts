import * as z from "zod";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { checkFieldCount } from "./field-types.ts";

type Variant = z.core.$ZodTypeDiscriminable;

/**
 * One of several objects, told apart by `type` in any letter case. `typeOf` may supply a type that is left out,
 * or file several types under one variant. An unknown type is refused by name.
 */
export function byType<const Variants extends readonly [Variant, ...Variant[]]>(
  variants: Variants,
  typeOf: (type: string | undefined, value: JsonObject) => string | undefined = (type) => type,
): z.ZodType<z.output<Variants[number]>> {
  const union = z.discriminatedUnion("type", variants, {
    error: ({ input }) => {
      if (!isObject(input)) return "expected an object";
      return input.type ? `${JSON.stringify(input.type)} is not supported here` : "expected a type";
    },
  });
  return z.preprocess((value) => {
    if (!isObject(value)) return value;
    const type = typeOf(typeof value.type === "string" ? value.type.trim().toLowerCase() : undefined, value);
    if (type === value.type) return value;
    checkFieldCount(Object.keys(value).length);
    return { ...value, type, sentType: value.type };
  }, union);
}
