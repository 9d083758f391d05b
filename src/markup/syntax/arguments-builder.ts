import { compact, parseJson } from "../../json/json-text.ts";
import type { Path } from "../../json/literal.ts";
import { declaresMember, memberTypes, typedValue } from "../../schema/value-types.ts";
import type { JsonObject } from "../../turn/turn.ts";

/** Builds the JSON of arguments that are written in some other syntax, and previews it as it grows. */
export class ArgumentsBuilder {
  json = "";
  readonly #preview: (json: string) => void;
  readonly #keys = new Set<string>();
  /** The first half of a surrogate pair, which would be escaped if it went alone. */
  #half = "";

  constructor(preview: (json: string) => void) {
    this.#preview = preview;
  }

  add(json: string): void {
    this.json += json;
    if (json) this.#preview(json);
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  /** Begins a member of the outermost object. */
  addKey(key: string): void {
    this.add(`${this.#keys.size ? "," : "{"}${JSON.stringify(key)}:`);
    this.#keys.add(key);
  }

  /** Adds characters to a string whose opening quote is there. */
  addCharacters(piece: string): void {
    const text = this.#half + piece;
    this.#half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    this.add(JSON.stringify(text.slice(0, text.length - this.#half.length)).slice(1, -1));
  }

  endString(): void {
    this.add(JSON.stringify(this.#half).slice(1));
    this.#half = "";
  }

  /** Ends the outermost object, and gives it. */
  end(): string {
    this.add(this.#keys.size ? "}" : "{}");
    return this.json;
  }
}

/** Whether the schema lets a value be a string. */
export function mayBeString(schema: JsonObject | undefined, path: Path): boolean {
  return memberTypes(schema, path)?.has("string") ?? true;
}

/** Whether bare text can be nothing but a string here, so that it can go out as it arrives. */
export function isAlwaysString(schema: JsonObject | undefined, key: string): boolean {
  const types = memberTypes(schema, [key]);
  return types ? types.size === 1 && types.has("string") : !declaresMember(schema, key);
}

/** JSON for a parameter's bare text. One that may be anything is a string, unless it is a whole object or array. */
export function parameterValue(text: string, schema: JsonObject | undefined, path: Path): string {
  const isStructure = !memberTypes(schema, path) && /^\s*[[{]/.test(text) && parseJson(text) !== undefined;
  return isStructure ? compact(text) : typedValue(text, schema, path);
}

/** JSON for a value that the model did not mark as a string. Where the schema is silent, JSON is taken as JSON. */
export function unquotedValue(text: string, schema: JsonObject | undefined, path: Path): string {
  const value = parseJson(text);
  const isJson = value !== undefined && (typeof value === "string" || !memberTypes(schema, path));
  return isJson ? compact(text) : typedValue(text, schema, path);
}
