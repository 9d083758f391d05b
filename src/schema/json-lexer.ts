/** What a `JsonLexer` reports. Keys and scalars come as they were spelled, quotes and escapes included. */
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

const HIGH_SURROGATE = String.raw`(?:[\ud800-\udbff]|\\u[dD][89abAB][\da-fA-F]{2})`;
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u[\da-fA-F]{4})`;
/** The count is bounded because the engine keeps a place on its stack for each repeat. */
const STRING_RUN = new RegExp(
  String.raw`(?:[^"\\\x00-\x1f\ud800-\udbff]+|(?!${HIGH_SURROGATE})${ESCAPE}|${HIGH_SURROGATE}(?=[^\\]|${ESCAPE})){1,4096}`,
  "y",
);
const UNFINISHED_CHARACTER = new RegExp(String.raw`${HIGH_SURROGATE}?(?:\\(?:u[\da-fA-F]{0,3})?)?$`, "y");
const WORD_RUN = /[\w.+-]+/y;
const SPACE_RUN = /[ \t\r\n]+/y;
const WORD = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

type State = "start" | "key" | "inKey" | "colon" | "value" | "inString" | "inWord" | "delimiter" | "end" | "unreadable";

/**
 * Reads a JSON object in any slices. A key or a scalar is reported only once the punctuation after it has come: in
 * `"say "hi""`, which syntax repair can mend, the second quote did not end the string.
 */
export class JsonLexer {
  readonly #sink: JsonSink;
  readonly #closers: string[] = [];
  #state: State = "start";
  #hasJustOpened = false;
  /** The key or scalar that is being read, or that awaits its punctuation. */
  #token = "";
  /** The start of an escape or a surrogate pair at which the last slice ended. */
  #carried = "";

  constructor(sink: JsonSink) {
    this.#sink = sink;
  }

  get hasEnded(): boolean {
    return this.#state === "end";
  }

  push(slice: string): void {
    const text = this.#carried + slice;
    this.#carried = "";
    for (let at = 0; at < text.length && this.#state !== "unreadable"; ) {
      if (this.#state === "inKey" || this.#state === "inString") at = this.#readString(text, at);
      else if (this.#state === "inWord") at = this.#readWord(text, at);
      else at = this.#readPunctuation(text, at);
    }
  }

  #readString(text: string, at: number): number {
    const end = endOf(STRING_RUN, text, at);
    if (end > at) {
      const part = text.slice(at, end);
      this.#token += part;
      if (this.#state === "inString") this.#sink.stringPart(part);
      return end;
    }
    if (text[at] === '"') {
      this.#token += '"';
      this.#state = this.#state === "inKey" ? "colon" : "delimiter";
      return at + 1;
    }
    if (endOf(UNFINISHED_CHARACTER, text, at) > at) this.#carried = text.slice(at);
    else this.#fail();
    return text.length;
  }

  #readWord(text: string, at: number): number {
    const end = endOf(WORD_RUN, text, at);
    this.#token += text.slice(at, end);
    if (end === text.length) return end;
    if (WORD.test(this.#token)) this.#state = "delimiter";
    else this.#fail();
    return end;
  }

  #readPunctuation(text: string, at: number): number {
    const char = text.charAt(at);
    if (char <= " " && endOf(SPACE_RUN, text, at) > at) return SPACE_RUN.lastIndex;
    const state = this.#state;
    const mayClose = state === "delimiter" || this.#hasJustOpened;
    this.#hasJustOpened = false;
    if (mayClose && char === this.#closers.at(-1)) this.#close();
    else if (state === "delimiter" && char === ",") this.#endMember();
    else if (state === "colon" && char === ":") this.#endKey();
    else if (state === "key" && char === '"') this.#beginToken(char, "inKey");
    else if (state === "value" && char === '"') this.#beginToken(char, "inString");
    else if (state === "value" && /[\dtfn-]/.test(char)) this.#beginToken(char, "inWord");
    else if ((state === "value" || state === "start") && char === "{") this.#open("object");
    else if (state === "value" && char === "[") this.#open("array");
    else this.#fail();
    return at + 1;
  }

  #beginToken(char: string, state: State): void {
    this.#token = char;
    this.#state = state;
  }

  #endKey(): void {
    this.#sink.key(this.#token);
    this.#token = "";
    this.#state = "value";
  }

  #endMember(): void {
    if (this.#token) this.#sink.scalar(this.#token);
    this.#token = "";
    this.#state = this.#closers.at(-1) === "}" ? "key" : "value";
  }

  #open(type: "object" | "array"): void {
    this.#closers.push(type === "object" ? "}" : "]");
    this.#state = type === "object" ? "key" : "value";
    this.#hasJustOpened = true;
    this.#sink.open(type);
  }

  #close(): void {
    this.#endMember();
    this.#closers.pop();
    this.#state = this.#closers.length ? "delimiter" : "end";
    this.#sink.close();
  }

  #fail(): void {
    this.#state = "unreadable";
    this.#sink.unreadable();
  }
}

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}
