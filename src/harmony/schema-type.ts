import { resolveRef } from "../schema/normalize.ts";
import { isObject, type JsonObject, listOf } from "../turn/turn.ts";

/** Thrown when a type grows past the size that it was given. */
export class TypeTooLarge extends Error {}

const MAX_DEPTH = 64;
/** What a subschema costs beside its text, so that even empty ones cannot multiply for free. */
const VISIT_COST = 16;

/**
 * Prints a JSON schema as the TypeScript-like type that gpt-oss was trained on. The layout, odd indents included, is
 * that of OpenAI's `openai-harmony`. Where that prints `any` for `$ref`, `anyOf`, `allOf` or `const`, this prints the type.
 */
export class SchemaPrinter {
  /** Roughly, the characters printed so far. */
  size = 0;
  readonly #root: JsonObject;
  readonly #maxSize: number;
  readonly #maxRefs: number;
  /** The references being written out. One that leads back into itself is `any`. */
  readonly #refs: string[] = [];
  #depth = 0;

  constructor(root: JsonObject, limits: { size: number; nestedRefs: number }) {
    this.#root = root;
    this.#maxSize = limits.size;
    this.#maxRefs = limits.nestedRefs;
  }

  print(): string {
    return this.#type(this.#root, "");
  }

  #type(schema: unknown, indent: string): string {
    if (this.#depth >= MAX_DEPTH) return "any";
    const refs = this.#refs.length;
    this.#depth++;
    const type = this.#typeOf(this.#flatten(schema), indent);
    this.#depth--;
    this.#refs.length = refs;
    return type;
  }

  /** Merges what `$ref` and `allOf` bring into the schema. The references stay entered until `#type` leaves them. */
  #flatten(schema: unknown): JsonObject {
    this.#spend(VISIT_COST);
    if (!isObject(schema)) return {};
    if (schema.$ref === undefined && schema.allOf === undefined) return schema;
    const { $ref, allOf, ...own } = schema;
    this.#spend(Object.keys(own).length + (typeof $ref === "string" ? $ref.length / VISIT_COST : 0));
    const parts = listOf(allOf);
    const mayEnter = typeof $ref === "string" && !this.#refs.includes($ref) && this.#refs.length < this.#maxRefs;
    if (mayEnter) this.#refs.push($ref);
    const flat = [...(mayEnter ? [resolveRef(this.#root, $ref)] : []), ...parts].map((part) => this.#flatten(part));
    return [...flat, own].reduce((merged, part) => this.#merge(merged, part));
  }

  #merge(base: JsonObject, part: JsonObject): JsonObject {
    const merged = { ...base, ...part };
    if (isObject(base.properties) && isObject(part.properties))
      merged.properties = { ...base.properties, ...part.properties };
    merged.required = [...listOf(base.required), ...listOf(part.required)];
    const copied = [merged, merged.properties ?? {}, merged.required].map(
      (value) => Object.keys(value as object).length,
    );
    this.#spend(copied.reduce((sum, count) => sum + count));
    return merged;
  }

  #typeOf(schema: JsonObject, indent: string): string {
    const { type } = schema;
    if (Array.isArray(schema.oneOf)) {
      return schema.oneOf.map((variant) => `\n${this.#variant(variant, indent, true)}`).join("");
    }
    if (Array.isArray(schema.anyOf) && schema.anyOf.length && !schema.properties) {
      return union(schema.anyOf.map((variant) => this.#type(variant, indent)));
    }
    if ("const" in schema) return this.#text(JSON.stringify(schema.const));
    if (Array.isArray(type)) {
      const names = this.#strings(type);
      return this.#text(names.map((name) => (name === "integer" ? "number" : name)).join(" | ") || "any");
    }
    switch (type ?? (schema.properties && "object")) {
      case "object":
        return this.#object(schema, indent);
      case "array":
        return schema.items === undefined ? "Array<any>" : this.#array(schema.items, indent);
      case "string":
        return this.#text(
          this.#strings(schema.enum)
            .map((value) => `"${value}"`)
            .join(" | ") || "string",
        );
      case "integer":
      case "number":
        return "number";
      case "boolean":
      case "null":
        return String(type);
      default:
        return this.#text(
          listOf(schema.enum)
            .map((value) => JSON.stringify(value))
            .join(" | ") || "any",
        );
    }
  }

  #array(items: unknown, indent: string): string {
    const type = this.#type(items, indent);
    return isObject(items) && listOf(items.anyOf).length > 1 ? `(${type})[]` : `${type}[]`;
  }

  #object(schema: JsonObject, indent: string): string {
    const required = new Set(listOf(schema.required));
    this.#spend(listOf(schema.required).length);
    let out = `${this.#comment(schema.description, indent)}{\n`;
    for (const [key, value] of Object.entries(isObject(schema.properties) ? schema.properties : {})) {
      const name = this.#text(`${indent}${key}${required.has(key) ? "" : "?"}:`);
      out += this.#property(name, isObject(value) ? value : {}, indent);
    }
    return `${out}${indent}}`;
  }

  #property(name: string, schema: JsonObject, indent: string): string {
    const title = typeof schema.title === "string" ? `${this.#comment(schema.title, indent)}${indent}//\n` : "";
    const examples = listOf(schema.examples).length
      ? ["Examples:", ...this.#strings(schema.examples).map((text) => `- "${text}"`)]
          .map((line) => this.#comment(line, indent))
          .join("")
      : "";
    if (Array.isArray(schema.oneOf)) return title + examples + this.#oneOfProperty(name, schema, schema.oneOf, indent);
    const type = orNull(this.#type(schema, `${indent}    `), schema);
    const fallback = "default" in schema ? this.#text(` // ${defaultNote(schema)}`) : "";
    return `${title}${this.#comment(schema.description, indent)}${examples}${name} ${type},${fallback}\n`;
  }

  /** A description is printed once: above the property, unless its first variant has the same one. */
  #oneOfProperty(name: string, schema: JsonObject, variants: unknown[], indent: string): string {
    const descriptions = variants.map((variant) => (isObject(variant) ? variant.description : undefined));
    const above = schema.description === descriptions[0] ? "" : this.#comment(schema.description, indent);
    const fallback = "default" in schema ? this.#comment(defaultNote(schema), indent) : "";
    const lines = variants.map((variant, index) => {
      const isDescribed = !(index === 0 && above) && descriptions[index] !== schema.description;
      return `${this.#variant(variant, indent, isDescribed)}\n`;
    });
    return `${above}${fallback}${name}\n${lines.join("")}${indent},\n`;
  }

  #variant(variant: unknown, indent: string, isDescribed: boolean): string {
    const schema = isObject(variant) ? variant : {};
    const notes = [
      ...this.#strings(isDescribed ? [schema.description] : []),
      ...("default" in schema ? [defaultNote(schema)] : []),
    ];
    const type = orNull(this.#type(schema, `${indent}   `), schema);
    return `${indent} | ${type}${notes.length ? this.#text(` // ${notes.join(" ")}`) : ""}`;
  }

  #comment(text: unknown, indent: string): string {
    return typeof text === "string" ? this.#text(`${indent}// ${text}\n`) : "";
  }

  /** The strings in a list. What is passed over costs too, since a reference can lead here many times. */
  #strings(value: unknown): string[] {
    const strings = listOf(value).filter((item) => typeof item === "string");
    this.#spend(listOf(value).length - strings.length);
    return strings;
  }

  #text(text: string): string {
    this.#spend(text.length);
    return text;
  }

  #spend(characters: number): void {
    this.size += characters;
    if (this.size > this.#maxSize) throw new TypeTooLarge();
  }
}

function union(types: string[]): string {
  return [...new Set(types)].join(" | ");
}

function orNull(type: string, schema: JsonObject): string {
  return schema.nullable === true && !type.includes("null") ? `${type} | null` : type;
}

function defaultNote(schema: JsonObject): string {
  if (typeof schema.default !== "string") return `default: ${JSON.stringify(schema.default)}`;
  return listOf(schema.enum).length ? `default: ${schema.default}` : `default: "${schema.default}"`;
}
