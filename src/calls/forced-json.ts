import { repairArguments } from "../json/arguments.ts";
import { parseJson } from "../json/json-text.ts";
import { allowedTools, isObject, mustCall, type Tool, type Turn } from "../turn/turn.ts";
import { readJsonCalls, withoutFence } from "./json-calls.ts";
import type { RawCall } from "./read-call.ts";
import { resolveToolName } from "./tool-name.ts";

/** How JSON opens, as against "[Step 1] …". */
const JSON_START = /^\s*(?:(?:\[\s*)?\{\s*(?:"|\}|$)|\[\s*")/;
/** More than any preamble to a call. */
const MAX_PREAMBLE = 1024;

/** What was held turns out to be. */
export interface Sorted {
  reasoning: string;
  text: string;
  calls: RawCall[];
  repair?: "forced_json" | "tool_choice";
}

type ForcingFields = Pick<Turn, "tools" | "toolChoice" | "answerFormat">;

/**
 * A grammar makes a thinking model write JSON from its first token, and an origin that is waiting for `</think>`
 * files that as reasoning, as content, or half as each. This holds whatever might be such JSON until the reply ends.
 */
export class ForcedJson {
  readonly #turn: ForcingFields;
  #reasoningIs: "unknown" | "prose" | "held" = "unknown";
  #reasoning = "";
  #text = "";
  #opensLikeProse: boolean | undefined;

  constructor(turn: ForcingFields) {
    this.#turn = turn;
  }

  /** Whether the model is writing an answer where it must make a call. */
  get isAnswering(): boolean {
    return this.#opensLikeProse === true && this.#reasoningIs !== "held" && this.#text.length > MAX_PREAMBLE;
  }

  /** Takes back the content that is held. */
  takeText(): string {
    const text = this.#text;
    this.#text = "";
    this.#opensLikeProse = undefined;
    return text;
  }

  /** Takes what is held, but for content that may be JSON. The rest of that may yet come, to be dropped with it. */
  takeProse(): Pick<Sorted, "reasoning" | "text"> {
    const reasoning = this.#reasoning;
    this.#reasoning = "";
    this.#reasoningIs = "prose";
    return { reasoning, text: this.#opensLikeProse ? this.takeText() : "" };
  }

  /** Gives the reasoning that can go out now. */
  pushReasoning(piece: string): string {
    if (this.#reasoningIs === "prose") return piece;
    this.#reasoning += piece;
    if (this.#reasoningIs === "held" || !piece.trim()) return "";
    this.#reasoningIs = /^\s*[[{]/.test(piece) ? "held" : "prose";
    if (this.#reasoningIs === "held") return "";
    const released = this.#reasoning;
    this.#reasoning = "";
    return released;
  }

  /** Gives the content that can go out now. */
  pushText(piece: string): string {
    if (!mustCall(this.#turn) && this.#reasoningIs !== "held") return piece;
    if (piece.trim()) this.#opensLikeProse ??= !/^\s*[[{`]/.test(piece);
    this.#text += piece;
    return "";
  }

  /** @param hasCalls Whether calls came by some other way. */
  end(hasCalls: boolean): Sorted {
    const reasoning = this.#reasoning;
    const text = this.#text;
    const asFiled = { reasoning, text, calls: [] };
    // The origin made the call itself, so JSON in the content only repeats it.
    if (hasCalls) return { ...asFiled, text: JSON_START.test(text) ? "" : text };

    // The JSON began in the reasoning, unless that was a draft and the content is whole by itself.
    const joined = reasoning.trim() ? this.#read(reasoning + text) : undefined;
    const alone = this.#read(text);
    if (joined && (!alone || parseJson(reasoning + text) !== undefined))
      return { reasoning: "", ...joined, repair: "forced_json" };
    if (alone) return { reasoning, ...alone, repair: alone.calls.length ? "forced_json" : undefined };

    // JSON that was cut short is neither reasoning nor content, and prose is no answer to a demand for a call.
    if (JSON_START.test(reasoning) && parseJson(reasoning) === undefined)
      return { ...asFiled, reasoning: "", text: "" };
    return mustCall(this.#turn) && text.trim() ? { ...asFiled, text: "", repair: "tool_choice" } : asFiled;
  }

  #read(written: string): Pick<Sorted, "text" | "calls"> | undefined {
    const json = withoutFence(written);
    if (!mustCall(this.#turn)) return parseJson(json) === undefined ? undefined : { text: json, calls: [] };
    const calls = readForcedCalls(json, this.#turn);
    return calls.length ? { text: "", calls } : undefined;
  }
}

/** `required` forces a list of names and parameters. A named tool forces its bare arguments. */
function readForcedCalls(json: string, turn: ForcingFields): RawCall[] {
  if (!/^[[{]/.test(json)) return [];
  const calls = readJsonCalls(json, false);
  const [only, ...others] = allowedTools(turn);
  if (!only || others.length || json.startsWith("[") || isEnvelope(json, only)) return calls;
  const isForced = typeof turn.toolChoice === "object" || !calls.length;
  return isForced && repairArguments(json, false) ? [{ name: only.name, text: json, isEnded: false }] : calls;
}

/** A tool may have a parameter called `name`, so an object is a whole call only if it names this very tool. */
function isEnvelope(json: string, tool: Tool): boolean {
  const value = parseJson(json);
  if (!isObject(value) || !("arguments" in value || "parameters" in value)) return false;
  return resolveToolName(String(value.name), [tool.name]) !== undefined;
}
