import type { Input, Reading } from "../text/input.ts";
import { Lexer, type Token } from "./lexer.ts";

/** What `readObject` reports. Keys and scalars come as they were spelled, quotes and escapes included. */
export interface JsonSink {
  open(type: "object" | "array"): void;
  close(): void;
  key(json: string): void;
  /** More of a string value, between its quotes. It never ends inside an escape or a surrogate pair. */
  stringPart(text: string): void;
  scalar(json: string): void;
  /** The text is not a JSON object. Nothing more is reported. */
  unreadable(): void;
}

const VALUES: Token["kind"][] = ["{", "[", "string", "literal"];

/**
 * Reads a text that must be one object of strict JSON, and says whether it was. A key or a scalar is reported only once
 * the punctuation after it has come: in `"say "hi""`, which syntax repair can mend, the second quote did not end the string.
 */
export function* readObject(input: Input, sink: JsonSink): Reading<boolean> {
  const lexer = new Lexer(input);
  let expected: Token["kind"][] = ["{"];
  let isJson = true;
  function check(holds: boolean): boolean {
    if (isJson && !holds) sink.unreadable();
    isJson &&= holds;
    return isJson;
  }
  function onPart(json: string, source: string): void {
    const isValue = expected.includes("string");
    if (check(json === source && (isValue || expected.includes("key"))) && isValue) sink.stringPart(json);
  }

  for (let last: Token | undefined; ; ) {
    const token = yield* lexer.next(onPart);
    if (!token) return expected.length === 0;
    const { kind } = token;
    if (!check(expected.includes(kind) && token.json === token.source)) return false;
    if (last?.kind === "key") sink.key(last.source);
    else if (last?.kind === "string" || last?.kind === "literal") sink.scalar(last.source);
    if (kind === "{" || kind === "[") sink.open(kind === "{" ? "object" : "array");
    else if (kind === "}" || kind === "]") sink.close();
    expected = mayFollow(kind, lexer.brackets.at(-1));
    last = token;
  }
}

function mayFollow(kind: Token["kind"], bracket: string | undefined): Token["kind"][] {
  if (!bracket) return [];
  if (kind === "key") return [":"];
  if (kind === ":") return VALUES;
  const [entry, closer] = bracket === "{" ? ([["key"], "}"] as const) : ([VALUES, "]"] as const);
  if (kind === ",") return [...entry];
  return kind === bracket ? [...entry, closer] : [",", closer];
}
