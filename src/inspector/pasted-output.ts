import * as z from "zod";
import { word } from "../api/field-types.ts";
import { parseBody } from "../api/parse-body.ts";
import { FORMATS, type Format, formatNamed, GENERIC, HARMONY } from "../families/index.ts";
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import { calledTools, detectFormat, startsInThink } from "./detect-format.ts";
import { hintsFor } from "./hints.ts";
import type { ReadingName } from "./inspection.ts";
import { withoutNamespace } from "./listed-tools.ts";
import { readTools } from "./pasted-tools.ts";
import { chooseReading, READING_NAMES, readingsOf } from "./readings.ts";

const CHOICES = ["auto", "none", "required"];

const form = z.object({
  text: z.string().refine((text) => text.trim(), "paste what the model wrote."),
  reading: word(READING_NAMES).optional(),
  format: z.string().trim().default(""),
  route: word(["chat", "raw"]).optional(),
  tools: z.string().trim().default(""),
  tool_choice: z.string().trim().default(""),
  finish: word(["stop", "length"]).optional(),
});

type Form = z.output<typeof form>;

/** A model's output, and as much of its request as is needed to judge it. */
export interface PastedOutput {
  text: string;
  reading: ReadingName;
  /** The readings that would give another text. */
  otherReadings: ReadingName[];
  format: Format;
  route: "chat" | "raw";
  /** Whether the model's template had opened its reasoning for it. */
  opensThink: boolean;
  finish: "stop" | "length";
  /** `tools` and `tool_choice`, as Chat Completions has them. */
  toolFields: JsonObject;
  /** What was assumed, for the reader to check. */
  notes: string[];
  hints: string[];
}

/** Reads the body of `POST /inspector/replay`. */
export function readPastedOutput(body: unknown): PastedOutput {
  const given = parseBody(form, body);
  const named = namedFormat(given);
  const readings = readingsOf(given.text, named);
  const chosen = chooseReading(readings, given.reading);
  const { name: reading, text, finish } = chosen;
  const others = readings.filter((other, at) => other.text !== text && other.text !== readings[at - 1]?.text);

  const written = named ?? detectFormat(text);
  const route = given.route ?? (written === HARMONY ? "raw" : "chat");
  // gpt-oss is always asked raw, so its tokens on the chat route have leaked from a model that was taken for another.
  const format = written === HARMONY && route === "chat" ? GENERIC : written;
  const notes = [...(chosen.notes ?? [])];
  if (!named) notes.push(`Parsed in the ${format.name} format (${format.title}).`);
  const opensThink = startsInThink(format, text);
  if (opensThink) notes.push("The text ends reasoning that it did not begin, so the template is taken to begin it.");
  if (format !== HARMONY && !format.calls.length) notes.push("Name the model's format to see the raw route.");
  if (finish && !given.finish) notes.push("The paste says that the token limit cut the text.");

  const called = calledTools(written, text);
  return {
    text,
    reading,
    otherReadings: others.map(({ name }) => name),
    format,
    route,
    opensThink,
    finish: given.finish ?? finish ?? "stop",
    toolFields: toolFieldsOf(given, called, notes),
    notes,
    // Whoever names a reading has settled the doubts about it.
    hints: [...(given.reading ? [] : (chosen.doubts ?? [])), ...hintsFor(text, called.length > 0)],
  };
}

function namedFormat({ format: name }: Form): Format | undefined {
  if (!name) return undefined;
  const format = formatNamed(name);
  if (format) return format;
  const names = FORMATS.map((known) => known.name).join(", ");
  throw new TurnError("invalid_request", `format: expected one of ${names}.`, "format");
}

function toolFieldsOf(given: Form, called: string[], notes: string[]): JsonObject {
  const choice = withoutNamespace(given.tool_choice.replace(/^["']|["'],?$/g, "")) || "auto";
  const isNamed = !CHOICES.includes(choice.toLowerCase());
  const assumed = given.tools ? [] : [...new Set([...(isNamed ? [choice] : []), ...called])];
  if (assumed.length) notes.push(`No tools were given, so these are taken as declared: ${assumed.join(", ")}.`);
  const tools = given.tools ? readTools(given.tools) : assumed.map((name) => ({ name }));
  return {
    tools: tools.map((tool) => ({ type: "function", function: tool })),
    tool_choice: isNamed ? { function: { name: choice } } : choice,
  };
}
