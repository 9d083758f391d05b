import type { Format } from "../families/index.ts";
import { TurnError } from "../turn/error.ts";
import { undoBareEscapes } from "./bare-escapes.ts";
import { insideFence, splitAtFences } from "./code-fence.ts";
import { holdsPrompt } from "./hints.ts";
import type { ReadingName } from "./inspection.ts";
import { type Logged, withoutLogPrefix } from "./log-prefix.ts";
import { hasHarmonyTokens, hasMarkers } from "./markers.ts";
import { LITERAL, listValues, literalValue, undoEscapes } from "./string-literal.ts";
import { weighEscapes } from "./weigh-escapes.ts";

/** One way to get a model's output back from what was pasted. */
export interface PasteReading {
  name: ReadingName;
  text: string;
  /** Whether it may be taken without being asked for. */
  isLikely: boolean;
  /** The finish reason, if the paste states it. */
  finish?: "length";
  /** What it left out, or why it is preferred. */
  notes?: string[];
  /** Why another reading may be the right one. */
  doubts?: string[];
}

export const READING_NAMES = [
  "log",
  "list",
  "string",
  "field",
  "escaped",
  "prefixed",
  "fence",
  "plain",
  "verbatim",
] as const;

/** vLLM's line under `--enable-log-outputs`. */
const LOG_LINE = new RegExp(
  String.raw`Generated response \S{1,200}( \(streaming \w+\))?: output: (${LITERAL.source})(.*)`,
  "g",
);
const FIELD = new RegExp(String.raw`["']?\b(\w{1,40})["']? {0,9}[:=]\s{0,40}(${LITERAL.source})`, "g");
const OUTPUT_KEY = /^(?:\w+_)?(?:content|text|output|response|completion)$/i;
/** Where a log that is written as JSON keeps its line. */
const MESSAGE_KEY = /^(?:msg|message|log)$/i;

const PREFIX_GONE = "What the log wrote around the text was left out.";
const PROSE_GONE = "The prose around the code fence was left out.";
const SAVES_REPAIRS = "The text needs fewer repairs with its escapes undone, so they are taken for a log's.";
const MAY_BE_OWN =
  "This reading is doubtful: the backslashes were undone as a log's escapes, but may be the model's own. If they are, switch the reading.";
const MAY_BE_ESCAPES =
  "This reading is doubtful: the backslashes were kept as the model's own, but may be a log's escapes. If they are, switch the reading.";
const MAY_BE_ANSWER =
  "This reading is doubtful: the model may have written the list itself. If it did, switch the reading.";
const MAY_BE_PROSE =
  "This reading is doubtful: the model may have written the prose around the code fence too. If it did, switch the reading.";
const MANY_BLOCKS = "Several code fences hold output, and only the first was read. Paste another alone to read it.";

/**
 * The readings that a paste allows, from the one that takes most off it to the one that takes nothing.
 *
 * @param format The model's, if it is known.
 */
export function readingsOf(pasted: string, format?: Format): PasteReading[] {
  const plain = pasted.replaceAll("\r\n", "\n");
  const fence = fromFence(plain.trim());
  const inner = (fence?.text ?? plain).trim();
  const { readings, doubts } = unwrap(inner, format);
  // An answer may be nothing but a block of code.
  const unwrapped = readings.map((it) => (fence ? within(fence, it, fence.isLikely || isOutput(it)) : it));
  const bare: PasteReading[] = [
    ...(fence ? [{ ...fence, text: withoutMargins(fence.text) }] : []),
    { name: "plain", text: withoutMargins(plain), isLikely: true },
    { name: "verbatim", text: pasted, isLikely: true },
  ];
  return [...unwrapped, ...bare.map((it) => ({ ...it, doubts: [...(it.doubts ?? []), ...doubts] }))];
}

/** The readings of a text that stands in no fence, and the doubts about taking it as it is. */
function unwrap(text: string, format: Format | undefined): { readings: PasteReading[]; doubts: string[] } {
  const logged = withoutLogPrefix(text);
  const isLogged = logged?.isLikely === true;
  const message = isLogged ? logged.message.trim() : text;
  const escaped = fromEscapes(message, format);
  const doubts = escaped?.doubts?.length && !escaped.isLikely ? [MAY_BE_ESCAPES] : [];
  const prefixed = logged && fromPrefixed(logged, doubts);
  const afterPrefix = (it: PasteReading | undefined): PasteReading | undefined =>
    it && isLogged ? { ...it, notes: [PREFIX_GONE, ...(it.notes ?? [])] } : it;
  const readings = [
    fromLog(text),
    afterPrefix(fromList(message, isLogged)),
    afterPrefix(fromString(message)),
    fromField(text, message),
    afterPrefix(escaped),
    prefixed,
  ];
  return { readings: readings.filter((reading) => reading !== undefined), doubts };
}

/** The reading that was asked for, or else the first likely one. */
export function chooseReading(readings: PasteReading[], asked: ReadingName | undefined): PasteReading {
  const chosen = readings.find(({ name, isLikely }) => (asked ? name === asked : isLikely));
  if (chosen) return chosen;
  const names = readings.map(({ name }) => name).join(", ");
  throw new TurnError("invalid_request", `reading: this text cannot be read as ${asked}, only as ${names}.`, "reading");
}

/** A reading of what stands in a fence, with what is to be said of the fence. */
function within(fence: PasteReading, reading: PasteReading, isWrapper: boolean): PasteReading {
  return {
    ...reading,
    isLikely: reading.isLikely && isWrapper,
    notes: [...(fence.notes ?? []), ...(reading.notes ?? [])],
    doubts: [...(fence.doubts ?? []), ...(reading.doubts ?? [])],
  };
}

/** The block that the text is, or the one with the output in a report that has prose too. */
function fromFence(text: string): PasteReading | undefined {
  const whole = insideFence(text);
  if (whole !== undefined) return { name: "fence", text: whole, isLikely: hasMarkers(whole) };
  const { blocks, prose } = splitAtFences(text);
  // Markers around the fences make them part of the output.
  if (hasMarkers(prose)) return undefined;
  const isLog = (block: string): boolean => block.search(LOG_LINE) >= 0;
  const marked = blocks.filter((block) => isLog(block) || hasMarkers(undoEscapes(block)));
  const outputs = marked.filter((block) => !holdsPrompt(block));
  const block = outputs[0] ?? marked.at(-1);
  if (block === undefined) return undefined;
  // Other models do put a call in a fence, after a sentence of their own.
  const isSure = hasHarmonyTokens(block) || isLog(block);
  const doubts = [...(isSure ? [] : [MAY_BE_PROSE]), ...(outputs.length > 1 ? [MANY_BLOCKS] : [])];
  // Code that only speaks of a marker has it somewhere in the middle.
  const isLikely = isSure || /^[<[]|>$/.test(block.trim());
  return { name: "fence", text: block, isLikely, notes: [PROSE_GONE], doubts };
}

function isOutput({ name, text }: PasteReading): boolean {
  return name === "log" || hasMarkers(text);
}

/** A clipboard adds white space, which outside the first and last control token would count as stray text. */
function withoutMargins(text: string): string {
  const started = text.trimStart().startsWith("<|") ? text.trimStart() : text;
  return started.trimEnd().endsWith("|>") ? started.trimEnd() : started;
}

/** A streamed reply is logged as a line for each delta, and then as a whole. */
function fromLog(text: string): PasteReading | undefined {
  const lines = [...text.matchAll(LOG_LINE)];
  if (hasMarkers(text.slice(0, lines[0]?.index))) return undefined;
  const whole = lines.findLast(([, kind]) => !kind?.includes("delta"));
  const parts = (whole ? [whole] : lines).map(([, , literal = ""]) => literalValue(literal));
  if (!parts.length || parts.includes(undefined)) return undefined;
  const isCut = lines.some(([, , , rest]) => rest?.includes("finish_reason: length"));
  return { name: "log", text: parts.join(""), isLikely: true, finish: isCut ? "length" : undefined };
}

function fromPrefixed({ message, isLikely }: Logged, doubts: string[]): PasteReading {
  return { name: "prefixed", text: withoutMargins(message), isLikely, notes: [PREFIX_GONE], doubts };
}

/** A batch of one output, or the pieces of a stream. */
function fromList(text: string, isLogged: boolean): PasteReading | undefined {
  const values = listValues(text.replace(/,$/, ""));
  if (!values) return undefined;
  const joined = values.join("");
  const isSure = isLogged || hasMarkers(joined);
  // An answer may be a list too, but its items do not begin with a space, as most tokens do.
  const isLikely = isSure || values.length === 1 || values.some((value) => value.startsWith(" "));
  return { name: "list", text: joined, isLikely: isLikely && joined !== "", doubts: isSure ? [] : [MAY_BE_ANSWER] };
}

function fromString(text: string): PasteReading | undefined {
  const value = literalValue(text.replace(/,$/, ""));
  return value === undefined ? undefined : { name: "string", text: value, isLikely: true };
}

/** `"content": "…",` alone, or the field with markers in a larger record, such as `CompletionOutput(text='…', …)`. */
function fromField(text: string, message: string): PasteReading | undefined {
  const fields = [...text.matchAll(FIELD)].flatMap(([written, key = "", literal = ""]) => {
    const value = literalValue(literal);
    return value === undefined || /prompt/i.test(key) ? [] : [{ written, key, literal, value }];
  });
  const marked = fields.findLast(({ value }) => hasMarkers(value));
  const field = marked ?? fields.findLast(({ key }) => OUTPUT_KEY.test(key));
  // Markers around the fields make them a call's arguments.
  if (!field || hasMarkers(text.replace(FIELD, ""))) return undefined;
  const isAlone = field.written === text.replace(/,$/, "") || (message !== text && message.startsWith(field.literal));
  const isCut = /finish_reason["']? ?[:=] ?["']?length/.test(text.replace(field.written, ""));
  const isLine = MESSAGE_KEY.test(field.key);
  const isLikely = isAlone || (marked !== undefined && (isLine || OUTPUT_KEY.test(marked.key)));
  const logged = isLine ? withoutLogPrefix(field.value) : undefined;
  const value = logged?.isLikely ? withoutMargins(logged.message) : field.value;
  return { name: "field", text: value, isLikely, finish: isCut ? "length" : undefined };
}

function fromEscapes(text: string, format: Format | undefined): PasteReading | undefined {
  const value = undoBareEscapes(text);
  if (value === text) return undefined;
  const { isEscaped, isDoubtful, savesRepairs } = weighEscapes(text, value, format);
  const [notes, doubts] = [savesRepairs ? [SAVES_REPAIRS] : [], isDoubtful ? [MAY_BE_OWN] : []];
  return { name: "escaped", text: value, isLikely: isEscaped, notes, doubts };
}
