import { FillerFilter, isBlank } from "../guards/filler.ts";
import { StopStrings } from "../guards/stop-strings.ts";
import { JsonAnswer } from "../json/json-answer.ts";
import { parseJson } from "../json/json-text.ts";
import { checkSchema } from "../schema/check.ts";
import type { Written } from "../turn/piece.ts";
import { type AnswerFormat, isObject, type Turn } from "../turn/turn.ts";
import type { Outbox } from "./outbox.ts";

/** The text that the user sees, across all of a turn's generations: less filler, only JSON if asked, up to a stop string. */
export class Answer {
  readonly filler = new FillerFilter();
  readonly stops: StopStrings;
  readonly json: JsonAnswer | undefined;
  readonly #answerFormat: AnswerFormat | undefined;
  readonly #outbox: Outbox;
  #hasText = false;

  constructor(turn: Turn, outbox: Outbox) {
    this.stops = new StopStrings(turn.stop);
    this.json = turn.answerFormat && new JsonAnswer();
    this.json?.push(turn.prefill ?? "");
    this.#answerFormat = turn.answerFormat;
    this.#outbox = outbox;
  }

  /** Adds text to an open message. The message keeps only what has passed the filler filter. */
  push(message: Written, text: string): void {
    this.#pass(message, this.filler.push(text));
    // A stop string made of line breaks ends the answer before its filler begins.
    if (this.filler.hasDecayed && this.stops.occurIn(this.filler.decay)) this.#pass(message, this.filler.decay);
  }

  close(message: Written): void {
    const rest = this.filler.flush();
    if (message.text || !isBlank(rest)) this.#pass(message, rest);
    if (!this.json || !this.#answerFormat) return;
    const { schema, strict } = this.#answerFormat;
    const isWanted = (json: string): boolean =>
      schema ? checkSchema(json, schema, strict).status !== "invalid" : isObject(parseJson(json));
    this.#send(this.json.release(isWanted));
    if (this.json.hasDroppedText) this.#note("text_around_json");
  }

  /** Ends the turn: what might have begun a stop string did not. */
  end(): void {
    this.#outbox.write("text", this.stops.flush());
  }

  #pass(message: Written, text: string): void {
    if (this.filler.hasRemovedInvisible) this.#note("invisible_characters");
    if (!text) return;
    const joint = this.#hasText && !message.text ? "\n" : "";
    this.#hasText = true;
    message.text += text;
    this.#send(this.json ? this.json.push(text) : joint + text);
  }

  #send(text: string): void {
    this.#outbox.write("text", this.stops.push(text));
  }

  #note(name: "invisible_characters" | "text_around_json"): void {
    if (!this.#outbox.repairs.has(name)) this.#outbox.repair(name);
  }
}
