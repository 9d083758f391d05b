// Learns a model's format from what its chat template prints. Nothing that is derived is trusted: it counts only if
// the proxy's own reader, given it, reads every sample back exactly.

import { identityOf } from "../../calls/call-identity.ts";
import { type Amendment, amendment } from "../../families/description.ts";
import type { Format } from "../../families/format.ts";
import { formatFrom } from "../../families/identify.ts";
import { RawReader } from "../reader/raw-reader.ts";
import { thoughtAfter } from "../spellings.ts";
import { writeCalls } from "../write-calls.ts";
import { deriveTurn } from "./derive-turn.ts";
import { around, Markup } from "./markup.ts";
import { type Prints, SAMPLE_TOOLS, SAMPLE_TURNS, type SampleTurn, WORDS } from "./sample-turns.ts";

const TOKENS = new Markup({ joinsTokens: false });
const COMPOUNDS = new Markup({ joinsTokens: true });

/**
 * The least that must be changed in a built-in format for it to fit these prints. Gives undefined if it fits as it is,
 * or if nothing that can be derived does.
 */
export function learnFormat(prints: Prints, known: Format): Amendment | undefined {
  if (fits(known, prints)) return undefined;
  const derived = markupsOf(prints).flatMap((markup) => [...deriveTurn(prints, markup)]);
  // A built-in format also knows the broken calls that its models write, so its own calls are kept if they fit.
  const candidates = [...derived.filter(({ calls }) => !calls), ...derived.filter(({ calls }) => calls)];
  const learned = candidates
    .flatMap((parts) => amendment.safeParse(completed(parts, prints, known)).data ?? [])
    .find((candidate) => fits(formatFrom(candidate), prints));
  // A server leaves the stop token out. So one that an answer may end in as text, such as `</s>`, is not looked for.
  const isLookedFor = (stop: string): boolean => known.stopTokens.includes(stop) || !/^(?:\w+|<\/\w>)$/.test(stop);
  return learned && { ...learned, stopTokens: learned.stopTokens?.filter(isLookedFor) };
}

/** Half of a compound can pass for a marker, so compounds are tried first where one ends the thought. */
function markupsOf({ answer }: Prints): Markup[] {
  const [, afterThought = ""] = around(answer, WORDS.thought) ?? [];
  const hasCompounds = COMPOUNDS.afterFirst(afterThought)[0] !== TOKENS.afterFirst(afterThought)[0];
  return hasCompounds ? [COMPOUNDS, TOKENS] : [TOKENS, COMPOUNDS];
}

/** Which markers are special tokens does not show, so all are taken to be. */
function completed(parts: Amendment & { stopTokens: readonly string[] }, prints: Prints, known: Format): Amendment {
  const inReply = TOKENS.markersIn(prints.answer + prints.call).filter((marker) => !/[\s="]/.test(marker));
  const inPrompt = TOKENS.markersIn(prints.opening).filter((marker) => !parts.think?.open.includes(marker));
  const once = (...lists: (readonly string[])[]): string[] => [...new Set(lists.flat())];
  const amended = {
    extends: known.name,
    ...parts,
    stopTokens: once(known.stopTokens, parts.stopTokens),
    specialTokens: once(
      known.specialTokens,
      inReply.filter((marker) => !parts.stopTokens.includes(marker)),
    ),
    turnMarkers: once(known.turnMarkers, inPrompt, parts.stopTokens),
  };
  // This leaves out what is undefined, which would hide that part of the known format.
  return JSON.parse(JSON.stringify(amended));
}

function fits(format: Format, prints: Prints): boolean {
  const calls = SAMPLE_TURNS.call.calls.map((call) => ({ ...call, isOpen: false }));
  const written = writeCalls(format, calls, { firstIndex: 0, isFinished: true });
  // Any format reads the common markup, and a bare call in any tag. So it must also write the template's own.
  const writesAlike =
    written !== undefined && TOKENS.markersIn(written).every((marker) => prints.call.includes(marker));
  if (!writesAlike || format.stopTokens.some((stop) => written.endsWith(stop))) return false;
  const names = Object.keys(SAMPLE_TURNS) as (keyof typeof SAMPLE_TURNS)[];
  return names.every((name) => readsBack(format, prints.opening, prints[name], SAMPLE_TURNS[name]));
}

function readsBack(format: Format, opening: string, print: string | undefined, turn: SampleTurn): boolean {
  if (print === undefined) return true;
  const reader = new RawReader({
    format,
    turn: { tools: SAMPLE_TOOLS, toolChoice: "auto" },
    startsInThink: thoughtAfter(format, opening) === "open",
  });
  const read = { reasoning: "", text: "", calls: [] as string[] };
  for (const piece of reader.read([{ text: print, finish: "stop" }])) {
    if (piece.type === "reasoning" || piece.type === "text") read[piece.type] += piece.text;
    else if (piece.type === "call") read.calls.push(meaningOf(piece.call));
  }
  const thought = print.includes(WORDS.thought) ? WORDS.thought : "";
  const isSame = read.reasoning.trim() === thought && read.text.trim() === turn.content;
  return isSame && read.calls.join() === turn.calls.map(meaningOf).join();
}

/** A template may sort the keys, and escape what is not ASCII. */
function meaningOf({ name, arguments: json = "null" }: { name: string; arguments: string | undefined }): string {
  return identityOf({ name, arguments: JSON.stringify(JSON.parse(json)) });
}
