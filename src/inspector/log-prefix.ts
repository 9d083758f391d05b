// What a logger, and whatever collects its lines, writes in front of a model's output.
import { anyOf } from "../text/any-of.ts";
import { hasMarkers } from "./markers.ts";

/** A paste without its log's prefix. */
export interface Logged {
  message: string;
  /** Whether a model is unlikely to have written the prefix itself, as it may well write `Output: 42`. */
  isLikely: boolean;
}

interface Line extends Logged {
  /** Whether the prefix ends with a word such as `output:`. */
  hasLabel: boolean;
}

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC| [AP]M)?`;
const DATE = String.raw`\d{1,4}[-/]\d\d(?:[-/]\d{2,4})?|[A-Z][a-z]{2} {1,2}\d{1,2}|[DIWEF]\d{4}`;
const TIME = new RegExp(`(?:(?:${DATE})[T ])?${CLOCK}`);
const LEVELS = ["TRACE", "DEBUG", "INFO", "NOTICE", "WARNING", "WARN", "ERROR", "CRITICAL", "FATAL"];
const LEVEL = new RegExp(String.raw`\b(?:${anyOf(LEVELS)})\b|(?<=\[|level=)(?:${anyOf(LEVELS).toLowerCase()})\b`);

/** What Compose, Kubernetes and vLLM put before every line, even inside a message. Indentation after it is the text's. */
const COLLECTOR = new RegExp(
  String.raw`^(?:(?:[\w.-]{1,80}[-_]\d{1,3} {1,40}\||\[pod/\S{1,200}\]|\(\w{1,40} pid=\d{1,9}\)|\d{4}-\d\d-\d\dT${CLOCK}(?: std(?:out|err) [FP])?)(?: |$)){1,3}`,
);

const SEPARATOR = "(?: {1,9}[-|] |:| |$) {0,9}";
/** `[logger.py:71]` or `(APIServer pid=7)`. Not a list of strings, a call, or a marker such as `[TOOL_CALLS]`. */
const BRACKETED = String.raw`\[[\w][\w .,:=/#@+-]{0,80}\]|\(\w{1,40} pid=\d{1,9}\)`;
const STAMP = new RegExp(String.raw`^(?:${TIME.source}|${LEVEL.source}|${BRACKETED})(?:${SEPARATOR}|(?<=\]))`);
/** `app.llm: `, `root:`, `main - `, `app:run:12 - ` or `host vllm[7]: `. */
const LOGGER_NAME =
  /^(?:(?:[\w.-]{1,80} )?[\w.-]{1,80}\[\d{1,9}\]: |[a-z_][\w.:/<>-]{0,80} {1,20}[-|] |[a-z_][\w.-]{0,80}(?::\d{1,6})?:(?!\/\/) ?|\w{1,40}(?:\.\w{1,40}){1,9} )/;
const OUTPUT_WORD = /(?:output|response|completion|reply|content|text|generated|generation|returned|raw)/;
/** `output: `, or `Raw model response for request 12 = `. */
const LABEL = new RegExp(
  String.raw`^(?:[\w-]{1,20} ){0,4}(?:\w{1,20}_)?${OUTPUT_WORD.source}s?(?: (?:from|for|of|text|is|was|[\d#(][\w#()=-]{0,60})(?: [\w#()=-]{1,60}){0,3}?)??(?<!\bto) ?(?::|=>?|->) ?`,
  "i",
);
/** Any words of the log's, where it is plain that the output begins after them. `to=` belongs to a call's header. */
const LEAD_IN = /^(?:(?!\bto=)[^<'"[(]){1,200}?(?=[[(]?["']<|<\|(?:channel|start)\|>)/;
/** With no stamp before it, a longer label may be the model's sentence, as "Here is the response:" is. */
const SHORT_LABEL = /^(?!the )(?:\w+ ){0,2}\w+ ?[:=-]/i;
const MAX_PARTS = 8;

/** Takes a log's prefix off a paste, with the log's other lines before and after it. Undefined if it has none. */
export function withoutLogPrefix(text: string): Logged | undefined {
  const written = text.split("\n");
  const isCollected = written.length > 1 && written.every((line) => COLLECTOR.test(line));
  const lines = isCollected ? written.map((line) => line.replace(COLLECTOR, "")) : written;
  const record = recordIn(lines);
  if (!isCollected) return record;
  return { message: record?.isLikely ? record.message : lines.join("\n"), isLikely: true };
}

function recordIn(lines: string[]): Logged | undefined {
  const read = lines.map(readLine);
  const isOther = (line: Line | undefined): boolean =>
    line?.isLikely === true && !line.hasLabel && !hasMarkers(line.message);
  const first = read.findIndex((line) => !isOther(line));
  // Lines that all look like a log's, with no sign of an output among them, may be the model's answer.
  if (first < 0) return { message: read.map((line) => line?.message).join("\n"), isLikely: lines.length === 1 };
  // A message may go on over lines that have no prefix.
  const start = read[first] ? first : first - 1;
  const head = read[start];
  if (!head) return undefined;
  const end = read.findLastIndex((line) => !isOther(line)) + 1;
  const later = read.slice(start + 1, end);
  const rest = later.every((line) => line?.isLikely) ? later.map((line) => line?.message) : lines.slice(start + 1, end);
  const message = [head.message, ...rest].join("\n").trimStart();
  return message ? { message, isLikely: head.isLikely || opensOutput(message) } : undefined;
}

function readLine(line: string): Line | undefined {
  let message = line.replace(COLLECTOR, "");
  let hasName = false;
  const isStamped = (): boolean => {
    const prefix = line.slice(0, line.length - message.length);
    return TIME.test(prefix) || LEVEL.test(prefix) || COLLECTOR.test(prefix);
  };
  for (let parts = 0; parts < MAX_PARTS; parts++) {
    const stamp = STAMP.exec(message)?.[0];
    const mayBeName: boolean = !stamp && !hasName && isStamped() && !LABEL.test(message);
    const part = stamp ?? (mayBeName ? LOGGER_NAME.exec(message)?.[0] : undefined);
    if (!part || hasMarkers(part)) break;
    hasName ||= mayBeName;
    message = message.slice(part.length);
  }
  if (!isStamped()) message = line;
  const stamps = line.slice(0, line.length - message.length);
  const label = LABEL.exec(message)?.[0] ?? "";
  message = message.slice(label.length);
  // With nothing before it, `output: '…'` is a field.
  if (!stamps && (!SHORT_LABEL.test(label) || /^["']/.test(message))) return undefined;
  if (stamps) message = message.replace(LEAD_IN, "");
  const signs = [TIME.test(stamps), LEVEL.test(stamps), /pid=|\.\w+:\d|\| /.test(stamps), hasName, label !== ""];
  return { message, hasLabel: label !== "", isLikely: signs.filter(Boolean).length > 1 };
}

/** Whether a marker comes first, or a list of strings that has one. */
function opensOutput(message: string): boolean {
  return /^(?:[<[]|\(?["']<| ?to=)/.test(message) && hasMarkers(message);
}
