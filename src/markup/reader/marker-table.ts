import { COMMON, GENERIC } from "../../families/built-in/generic.ts";
import { mayBeText, pairsOf, type ThinkMarkers } from "../../families/description.ts";
import type { Format } from "../../families/format.ts";
import { Markers } from "../../text/markers.ts";
import { familiesOf } from "../spellings.ts";
import { syntaxesOf, syntaxOf } from "../syntax/compile.ts";
import { trimmed } from "../syntax/frame.ts";
import type { CallSyntax } from "../syntax/syntax.ts";
import { HARMONY_OPENERS } from "./harmony-opening.ts";
import type { Kinship } from "./markup-rules.ts";

/** What a marker stands for. */
export type Role =
  "think" | "think-end" | "answer" | "answer-end" | "call" | "call-end" | "result" | "harmony" | "stop" | "message";

export interface Meaning {
  role: Role;
  kinship: Kinship;
}

export interface Candidate {
  syntax: CallSyntax;
  kinship: Kinship;
}

/** What a scanner is for: a reply's content, with or without tools, or the calls that may end its reasoning. */
export type Purpose = "content" | "content-with-tools" | "reasoning";

/** All the markers that count in one format's text. */
export class MarkerTable {
  readonly markers: Markers;
  /** What counts inside reasoning. */
  readonly inThink: Markers;
  readonly stops: Markers;
  readonly openers: Markers;
  /** What may stand between calls and after them. */
  readonly closers: Markers;
  /** The syntaxes that have no marker, and can only open a reply. */
  readonly unmarked: readonly Candidate[];
  /** What stands on either side of the name that opens a call's message. */
  readonly callHeader: string[] | undefined;
  readonly hasMessages: boolean;
  readonly #candidates: readonly Candidate[];
  readonly #byOpener = new Map<string, Candidate[]>();
  readonly #meanings = new Map<string, Meaning>();
  readonly #thinkEnds = new Map<string, string>();

  constructor(format: Format, purpose: Purpose) {
    // Other families' markers are read only in place of those that are not known of this one.
    const others = familiesOf(format).slice(1);
    const othersCalls = format.calls.length ? [] : others;
    const othersBlocks = format.think === GENERIC.think ? others : [];
    const othersStops = format.stopTokens.length ? [] : others;
    // A model with no calls of its own writes the common markup if it writes any.
    const common: Kinship = format.calls.length ? "foreign" : "own";
    const kinships = new Map<CallSyntax, Kinship>();
    const addSyntaxes = (kinship: Kinship, syntaxes: readonly CallSyntax[]): void => {
      for (const syntax of syntaxes) if (!kinships.has(syntax)) kinships.set(syntax, kinship);
    };
    if (purpose !== "content") {
      addSyntaxes("own", syntaxesOf(format));
      addSyntaxes(common, COMMON.calls.map(syntaxOf));
      addSyntaxes("own", [syntaxOf(COMMON.bareCall)]);
      addSyntaxes("possible", othersCalls.flatMap(syntaxesOf));
    }
    this.#candidates = [...kinships].map(([syntax, kinship]) => ({ syntax, kinship }));
    this.unmarked = this.#candidates.filter(
      ({ syntax, kinship }) => !syntax.openers.length && kinship === "own" && purpose !== "reasoning",
    );

    const { messages } = format;
    this.hasMessages = messages !== undefined;
    this.callHeader = purpose === "content-with-tools" ? messages?.callHeader?.trim().split("{name}") : undefined;

    // The first meaning that a marker is given stands.
    if (purpose !== "reasoning") this.#add("message", "own", [messages?.start, messages?.end]);
    for (const { syntax, kinship } of this.#candidates) this.#add("call", kinship, syntax.openers);
    const possibleStops = othersStops.flatMap(({ stopTokens }) => stopTokens).filter((token) => !mayBeText(token));
    if (purpose !== "reasoning") {
      for (const { syntax, kinship } of this.#candidates) this.#add("call-end", kinship, syntax.closers);
      this.#addBlocks(format, "own");
      this.#addThink(COMMON.think, common);
      for (const other of othersBlocks) if (!other.messages) this.#addBlocks(other, "possible");
      this.#add("result", "own", purpose === "content" ? [] : [COMMON.result]);
      this.#add("harmony", common, HARMONY_OPENERS);
      this.#add("stop", "own", format.stopTokens);
      this.#add("stop", common, COMMON.stopTokens);
      this.#add("stop", "possible", possibleStops);
    }

    this.markers = new Markers([...this.#meanings.keys()]);
    this.inThink = new Markers(this.#withRole("think", "think-end", "answer", "stop", "message"));
    this.stops = new Markers([...format.stopTokens, ...COMMON.stopTokens, ...possibleStops, messages?.end]);
    this.openers = new Markers(this.#withRole("call"));
    const answerEnds = [format, ...othersCalls].map(({ answer }) => answer?.alsoCloses);
    this.closers = new Markers([...this.#candidates.flatMap(({ syntax }) => syntax.closers), ...answerEnds]);
  }

  /** @param marker One of `markers`. */
  meaningOf(marker: string): Meaning {
    return this.#meanings.get(marker) as Meaning;
  }

  /** The marker that closes the reasoning which this one opens. */
  thinkEndOf(opener: string): string | undefined {
    return this.#thinkEnds.get(opener);
  }

  /** The syntaxes of which this marker may be the opening, the model's own first. */
  candidatesAt(marker: string): readonly Candidate[] {
    const found =
      this.#byOpener.get(marker) ??
      this.#candidates.filter(({ syntax }) => syntax.openers.some((opener) => marker.startsWith(opener)));
    this.#byOpener.set(marker, found);
    return found;
  }

  #addBlocks({ think, answer }: Format, kinship: Kinship): void {
    if (think) this.#addThink(think, kinship);
    if (!answer || (kinship !== "own" && mayBeText(answer.open))) return;
    for (const { open, close } of pairsOf(answer)) {
      this.#add("answer", kinship, [open]);
      this.#add("answer-end", kinship, [close, answer.alsoCloses]);
    }
  }

  #addThink(think: ThinkMarkers, kinship: Kinship): void {
    for (const { open, close } of pairsOf(think)) {
      this.#add("think", kinship, [open]);
      this.#add("think-end", kinship, [close]);
      if (!this.#thinkEnds.has(open.trim())) this.#thinkEnds.set(open.trim(), close.trim());
    }
  }

  #add(role: Role, kinship: Kinship, markers: readonly (string | undefined)[]): void {
    for (const marker of trimmed(markers)) {
      if (!this.#meanings.has(marker)) this.#meanings.set(marker, { role, kinship });
    }
  }

  #withRole(...roles: Role[]): string[] {
    return [...this.#meanings].flatMap(([marker, { role }]) => (roles.includes(role) ? marker : []));
  }
}

const tables = new WeakMap<Format, Partial<Record<Purpose, MarkerTable>>>();

/** A table is built when it is first needed, and then shared by every turn. */
export function markerTable(format: Format, purpose: Purpose): MarkerTable {
  const ofFormat = tables.get(format) ?? {};
  tables.set(format, ofFormat);
  ofFormat[purpose] ??= new MarkerTable(format, purpose);
  return ofFormat[purpose];
}
