import { compact, parseJson } from "../json/json-text.ts";
import type { JsonSink } from "../json/read-object.ts";
import type { JsonObject } from "../turn/turn.ts";
import { SchemaCursor } from "./schema-cursor.ts";
import { describe, under, type Verdict } from "./verdict.ts";

export interface MendOptions {
  strict: boolean;
  /** Whether `"100"` may become `100`, where the schema takes the number and no free text. */
  convertsTypes: boolean;
  /** Whether a `null` may be left out, where its member is optional and takes none. */
  dropsNulls: boolean;
}

export type ArgumentRepair = "argument_type" | "null_argument";

/** Told of trouble before any of the text that causes it is written. The mender itself goes on as well as it can. */
export interface MenderListener {
  /** Called for the first fault only. */
  fault(problem: string): void;
  unreadable(): void;
  firstKey(key: string): void;
}

/** A string waits until it is this long, so that a short one which breaks a limit can be written again. */
const LONG_STRING = 128;
/** How the text of a string can begin if it is the JSON of another type. A backslash may spell white space. */
const JSON_START = /^[[{\dtfn \\-]/;

/** Writes a call's arguments out again as they are read: compact, mended, and otherwise in the model's spelling. */
export class ArgumentMender implements JsonSink {
  /** What has been written, less the last `}`. The owner may empty it. */
  output = "";
  readonly repairs = new Set<ArgumentRepair>();
  readonly cursor: SchemaCursor;
  readonly #options: MendOptions;
  readonly #listener: MenderListener | undefined;
  #hasOpened = false;
  #hasKey = false;
  #hasFault = false;
  /** The current member's key and colon, which wait for its value. */
  #label = "";
  /** The string value that is being read. One that `waits` may yet be converted, or is one of a list. */
  #string: { state: "waits" | "short" | "passing"; text: string } | undefined;

  constructor(schema: JsonObject, options: MendOptions, listener?: MenderListener) {
    this.cursor = new SchemaCursor(schema, options.strict);
    this.#options = options;
    this.#listener = listener;
  }

  /** Whether the output ends just inside a container, or after one of its members. */
  get isBetweenMembers(): boolean {
    return this.#hasOpened && this.#string?.state !== "passing";
  }

  open(type: "object" | "array"): void {
    if (!this.#hasOpened) {
      this.#hasOpened = true;
      this.output += "{";
      return;
    }
    this.cursor.allow(2);
    this.#beginValue();
    this.#reportMember(this.cursor.checkType(type));
    this.#writeMember(type === "object" ? "{" : "[");
    this.cursor.enter(type);
  }

  close(): void {
    this.#report(this.cursor.checkEnd());
    if (this.cursor.isAtRoot) return;
    this.output += this.cursor.container.type === "object" ? "}" : "]";
    this.cursor.leave();
  }

  key(json: string): void {
    const key: string = JSON.parse(json);
    if (!this.#hasKey) this.#listener?.firstKey(key);
    this.#hasKey = true;
    if (this.cursor.container.keys.has(key)) {
      // The later value replaces one from which the cursor has drawn conclusions.
      this.unreadable();
      this.cursor.stopChecking();
    }
    this.cursor.allow(json.length);
    this.#label = `${json}:`;
    this.#reportMember(this.cursor.moveTo(key));
  }

  stringPart(text: string): void {
    this.#string ??= this.#beginString(text);
    const string = this.#string;
    if (string.state === "passing") this.output += text;
    if (string.state !== "short") return;
    string.text += text;
    if (string.text.length < LONG_STRING) return;
    string.state = "passing";
    this.#writeMember(`"${string.text}`);
  }

  scalar(json: string): void {
    if (!this.#string) this.#beginValue();
    this.cursor.allow(json.length + 1);
    const value: unknown = JSON.parse(json);
    const refusal = this.cursor.tryValue(value);
    if (refusal && value === null && this.#options.dropsNulls && this.cursor.tryOmitting()) {
      this.repairs.add("null_argument");
      return;
    }
    const converted = refusal && typeof value === "string" ? this.#convert(value) : undefined;
    if (converted === undefined) this.#reportMember(refusal);
    if (this.#string?.state === "passing") this.output += '"';
    else this.#writeMember(converted ?? json);
    this.#string = undefined;
  }

  unreadable(): void {
    this.#listener?.unreadable();
  }

  #beginValue(): void {
    const { type, size } = this.cursor.container;
    if (type === "object") return;
    this.#label = "";
    this.#reportMember(this.cursor.moveTo(size));
  }

  #beginString(start: string): { state: "waits" | "short"; text: string } {
    this.#beginValue();
    if (!this.#options.convertsTypes || !JSON_START.test(start)) this.#reportMember(this.cursor.checkType("string"));
    return { state: this.cursor.takesFreeText ? "short" : "waits", text: "" };
  }

  /** The JSON inside a string, if it is all that the string holds and it fits. */
  #convert(text: string): string | undefined {
    if (!this.#options.convertsTypes || this.#string?.state !== "waits") return undefined;
    const value = parseJson(text);
    const isExact = (typeof value === "object" && value !== null) || text === text.trim();
    if (value === undefined || typeof value === "string" || !isExact || this.cursor.tryValue(value)) return undefined;
    if (!this.cursor.isChecking) return undefined;
    this.repairs.add("argument_type");
    return compact(text);
  }

  #writeMember(text: string): void {
    this.output += (this.cursor.container.size ? "," : "") + this.#label + text;
    this.cursor.addMember();
  }

  #reportMember(verdict: Verdict): void {
    this.#report(under(this.cursor.container.key, verdict));
  }

  #report(verdict: Verdict): void {
    if (!verdict || this.#hasFault) return;
    this.#hasFault = true;
    this.#listener?.fault(describe({ ...verdict, path: [...this.cursor.path, ...verdict.path] }));
  }
}
