import type { ElementArguments } from "../../families/description.ts";
import { textOfToken, tokensOf } from "../../json/lexer.ts";
import type { Path } from "../../json/literal.ts";
import { MAX_DEPTH } from "../../json/literal.ts";
import { memberTypes, typedValue } from "../../schema/value-types.ts";
import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { ArgumentsBuilder } from "./arguments-builder.ts";
import type { ArgumentSyntax } from "./syntax.ts";

export function elementArguments({ prefix, item }: ElementArguments): ArgumentSyntax {
  const open = `${prefix}<`;
  const close = `${prefix}</`;
  const tags = new Markers([open, close]);

  function* readOpeningTag(input: Input): Reading<string | undefined> {
    if ((yield* input.spaced(tags)) !== open) return undefined;
    const name = yield* input.run(/[<>]/);
    return (yield* input.literal(">")) ? name : undefined;
  }

  /** Reads an element's content and its closing tag. */
  function* readElement(
    input: Input,
    name: string,
    schema: JsonObject | undefined,
    path: Path,
  ): Reading<string | undefined> {
    let text = "";
    const tag = yield* input.until(tags, (piece) => {
      text += piece;
    });
    if (tag === open && (text.trim() || path.length > MAX_DEPTH)) return undefined;
    const json = tag === open ? yield* readChildren(input, schema, path) : leafValue(text, schema, path);
    return json !== undefined && (yield* input.sequence(`${close}${name}>`)) ? json : undefined;
  }

  function* readChildren(input: Input, schema: JsonObject | undefined, path: Path): Reading<string | undefined> {
    const types = memberTypes(schema, path);
    const children = new Map<string, string[]>();
    let isArray: boolean | undefined;
    for (let name: string | undefined; ; ) {
      name = yield* input.attempt(readOpeningTag(input));
      if (name === undefined) break;
      isArray ??= (types?.has("array") ?? true) && (name === item || types?.has("object") === false);
      const key = isArray ? item : name;
      const values = children.get(key) ?? [];
      const json = yield* readElement(input, name, schema, [...path, isArray ? values.length : name]);
      if (json === undefined) return undefined;
      values.push(json);
      children.set(key, values);
    }
    if (isArray) return `[${children.get(item)}]`;
    // A key that comes several times holds a list.
    const members = [...children].map(([key, all]) => `${JSON.stringify(key)}:${all.length > 1 ? `[${all}]` : all}`);
    return `{${members}}`;
  }

  return {
    openers: [open],
    delimiters: [prefix],
    parser: () =>
      function* (input, { schema, preview, ends }) {
        const built = new ArgumentsBuilder(preview);
        while (!(yield* input.peek(input.spaced(ends)))) {
          const key = yield* input.attempt(readOpeningTag(input));
          if (key === undefined || built.has(key)) return undefined;
          built.addKey(key);
          const types = memberTypes(schema, [key]);
          if (types?.size === 1 && types.has("string")) {
            built.add('"');
            yield* input.until(tags, (text) => built.addCharacters(text));
            if (!(yield* input.literal(`${close}${key}>`))) return undefined;
            built.endString();
            continue;
          }
          const json = yield* readElement(input, key, schema, [key]);
          if (json === undefined) return undefined;
          built.add(json);
        }
        return built.end();
      },
    write(json) {
      const names: string[] = [];
      let written = "";
      for (const token of tokensOf(json)) {
        const { kind, isWhole, depth } = token;
        const text = textOfToken(token);
        if (depth === 0 || kind === "," || kind === ":") continue;
        const isEnd = kind === "}" || kind === "]";
        const isStart = kind === "{" || kind === "[";
        // A member's tag was opened by its key, and an array's element has none.
        if (kind === "key" || (!isEnd && names.length < depth)) {
          names.push(kind === "key" ? text : item);
          written += open + names.at(-1) + (isWhole || kind !== "key" ? ">" : "");
        }
        if (kind === "string" || kind === "literal") written += text;
        if (isWhole && !isStart && kind !== "key") written += `${close}${names.pop()}>`;
      }
      return written;
    },
  };
}

function leafValue(text: string, schema: JsonObject | undefined, path: Path): string {
  const types = memberTypes(schema, path);
  if (!text.trim() && types && !types.has("string")) {
    if (types.has("array")) return "[]";
    if (types.has("object")) return "{}";
  }
  return typedValue(text, schema, path);
}
