import { resolveToolName } from "../calls/tool-name.ts";
import type { MessageKind } from "../turn/piece.ts";
import type { RepairName } from "../turn/repairs.ts";
import { CHANNEL, CONSTRAIN } from "./tokens.ts";

const KINDS = { analysis: "reasoning", commentary: "commentary", final: "answer" } as const;
type Channel = keyof typeof KINDS;

/** A word of a header, with the marker that stands before it. */
const CLUE = /(<\|channel\|>|<\|constrain\|>|to\s?=)?\s*((?:(?!to=)[^\s<])*)/y;
const CHANNEL_WORD = /^\W*(?:assistant)*(analysis|commentary|final)(?:json|code)?\W*$/i;
const VOCABULARY = /^\W*(?:assistant)*(?:analysis|commentary|final)?(?:json|code)?\W*$/i;
/** No header has these. They belong to arguments, in JSON or in some other syntax. */
const VALUE_START = /[{[("']/;
const NOT_A_TOOL = /^(?:assistant|user|all)$/i;
const OTHER_AUTHOR = /^\s*(?:(?:user|system|developer)\s*$|(?!assistant)[\w.-]+ to=assistant\b)/;
const WELL_FORMED =
  /^(?:assistant)?(?: to=[^\s<]+<\|channel\|>[a-z]+|<\|channel\|>[a-z]+(?: to=[^\s<]+)?)(?: ?<\|constrain\|>\w+| json| code)? ?$/;

/** The words of a header that stand before its body when `<|message|>` is missing. */
const TEXT_HEADER =
  /^(.*<\|channel\|>\s*(?:analysis|commentary|final)(?:\s*<\|constrain\|>json)?)(?![a-z]):?\s*(\S.*)$/s;

export interface Header {
  /** `foreign` is a message in the name of a user or a tool, which the model has no business writing. */
  kind: MessageKind | "foreign";
  /** A call's recipient, as it was written. */
  recipient?: string;
  /** Arguments stand in the header, so an empty body does not mean that there are none. */
  holdsValues?: boolean;
  repairs: RepairName[];
}

interface Clue {
  marker: string;
  word: string;
}

function cluesOf(header: string): Clue[] {
  const clues: Clue[] = [];
  for (let at = 0; at < header.length; at = Math.max(at + 1, CLUE.lastIndex)) {
    CLUE.lastIndex = at;
    const [, marker = "", word = ""] = CLUE.exec(header) ?? [];
    if (marker || word) clues.push({ marker: marker.startsWith("to") ? "to=" : marker, word });
  }
  return clues;
}

function isNamespaced({ word }: Clue): boolean {
  return /^functions\.\w/.test(word);
}

/** The last channel that is named wins. With no channel token, a channel's name counts only if no prose is around. */
function channelOf(clues: Clue[]): Channel | undefined {
  const marked = clues.filter(({ marker }) => marker === CHANNEL);
  const isProse = clues.some(({ marker, word }) => !marker && !VOCABULARY.test(word));
  const candidates = marked.length || isProse ? marked : clues.filter(({ marker }) => marker !== "to=");
  const names = candidates.flatMap(({ word }) => CHANNEL_WORD.exec(word)?.[1] ?? []);
  return names.at(-1)?.toLowerCase() as Channel | undefined;
}

/** The last declared tool that is addressed wins, then one that is only named, then whatever else is addressed. */
function recipientOf(clues: Clue[], channel: Channel | undefined, tools: readonly string[]): Clue | undefined {
  const isDeclared = ({ word }: Clue): boolean => resolveToolName(word, tools) !== undefined;
  const addressed = clues.filter(({ marker, word }) => marker === "to=" && word);
  const words = clues.filter(({ marker, word }) => marker !== "to=" && !VOCABULARY.test(word));
  // A name that stands among other words is prose.
  const named = words
    .filter(({ marker }) => marker === CONSTRAIN || words.length === 1)
    .filter((clue) => isNamespaced(clue) || (channel !== "final" && isDeclared(clue)));
  const others = addressed.filter(({ word }) => !NOT_A_TOOL.test(word) && !VOCABULARY.test(word));
  const other = others.findLast(({ word }) => !/^functions\.?$/.test(word));
  return addressed.findLast(isDeclared) ?? other ?? named.findLast(isDeclared) ?? named.at(-1) ?? others.at(-1);
}

/** Reads a header as a bag of clues: channel, recipient and content type, in any order, some missing or doubled. */
export function readHeader(header: string, tools: readonly string[]): Header {
  if (OTHER_AUTHOR.test(header)) return { kind: "foreign", repairs: [] };
  const clues = cluesOf(header);
  const channel = channelOf(clues);
  const recipient = recipientOf(clues, channel, tools);
  const repairs: RepairName[] = WELL_FORMED.test(header) ? [] : ["malformed_header"];

  if (recipient) {
    if (recipient.marker === CONSTRAIN) repairs.push("constrain_as_recipient");
    if (channel !== "commentary") repairs.push("call_channel");
    return {
      kind: "call",
      recipient: recipient.word,
      holdsValues: VALUE_START.test(header.replace("()", "")),
      repairs,
    };
  }
  const isToItself =
    channel === "commentary" && clues.some(({ marker, word }) => marker === "to=" && word === "assistant");
  if (!channel || isToItself) return { kind: "reasoning", repairs: ["unchanneled_text"] };
  return { kind: KINDS[channel], repairs };
}

export interface RunOnHeader {
  header: string;
  /** Undefined for a call whose arguments cannot be told from its header. */
  body: string | undefined;
}

/** Finds where the body begins in a header that ran on with no `<|message|>`. Gives undefined if it has none. */
export function splitRunOnHeader(text: string, tools: readonly string[]): RunOnHeader | undefined {
  const [opening = ""] = text.split(VALUE_START, 1);
  const clues = cluesOf(opening);
  // Prose may mention a recipient. In a call's header, none comes before it.
  const first = clues.find(({ word }) => !VOCABULARY.test(word));
  const isAddressed =
    first !== undefined && (first.marker === "to=" || first.marker === CONSTRAIN || isNamespaced(first));
  if (isAddressed && readHeader(opening, tools).kind === "call") {
    const body = text.slice(opening.length);
    return { header: opening, body: body || WELL_FORMED.test(opening) ? body : undefined };
  }
  const [, header, body] = TEXT_HEADER.exec(text) ?? [];
  if (header === undefined || body === undefined || /^(?:to\s?=|<\||(?:json|code)\s*$)/.test(body)) return undefined;
  return { header, body };
}

/** Whether text holds nothing but a header's own words and tokens. */
export function isOnlyVocabulary(text: string): boolean {
  return cluesOf(text).every(({ word }) => VOCABULARY.test(word));
}
