// OpenAI's `custom` tools take free text. A model sees each as a function of one string, `input`.

import { Lexer } from "../json/lexer.ts";
import type { Reading } from "../text/input.ts";
import { Input } from "../text/input.ts";
import type { CallStep } from "../turn/events.ts";
import type { Tool, ToolCall } from "../turn/turn.ts";

const PARAMETERS = {
  type: "object",
  properties: { input: { type: "string" } },
  required: ["input"],
  additionalProperties: false,
};

/** Codex's description of `apply_patch` forbids JSON, so the model must be told where the text goes. */
const NOTE = 'Here, call it with a JSON object whose "input" string holds the whole free-form text.';
const OPENING = '{"input":';

interface Grammar {
  syntax?: string | null;
  definition?: string | null;
}

/** The function that stands for a custom tool. It is strict, since a custom call has no form without its `input`. */
export function freeTextTool(name: string, description?: string | null, grammar?: Grammar | null): Tool {
  const rule = grammar?.definition
    ? ` That text must match this ${grammar.syntax ?? "formal"} grammar:\n${grammar.definition}`
    : "";
  const lines = [description, NOTE + rule];
  return { name, description: lines.filter(Boolean).join("\n"), parameters: PARAMETERS, strict: true };
}

/** The arguments that stand for a custom call's text. */
export function freeTextArguments(input: string): string {
  return JSON.stringify({ input });
}

/** The text of a custom call. One that was only observed may lack it, and then all that the model wrote stands for it. */
export function freeTextOf(call: ToolCall): string {
  const { input } = JSON.parse(call.arguments);
  return typeof input === "string" ? input : call.arguments;
}

/** Takes one custom call's text out of its arguments, as they arrive. */
export class FreeTextReader {
  readonly #input = new Input();
  readonly #reading = this.#readText();
  #given = 0;
  #more = "";

  /** The further text that a step brings. */
  read({ text, closed }: CallStep): string {
    if (closed) return freeTextOf(closed).slice(this.#given);
    this.#more = "";
    this.#input.push(text);
    this.#reading.next();
    this.#given += this.#more.length;
    return this.#more;
  }

  *#readText(): Reading<void> {
    if (!(yield* this.#input.literal(OPENING))) return;
    yield* new Lexer(this.#input).next((json) => {
      this.#more += JSON.parse(`"${json}"`);
    });
  }
}
