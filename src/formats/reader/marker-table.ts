import { COMMON, GENERIC } from "../families/generic.ts";
import { FORMATS } from "../families/index.ts";
import type { Format, ThinkMarkers } from "../format.ts";
import { isOrdinary, Markers } from "../syntax/markers.ts";
import type { CallSyntax } from "../syntax/syntax.ts";
import { HARMONY_OPENERS } from "./harmony-opening.ts";

/** What a marker stands for. */
export type Role =
  "think" | "think-end" | "answer" | "answer-end" | "call" | "call-end" | "result" | "harmony" | "stop" | "special";

export interface Meaning {
  role: Role;
  /** It belongs to some other family than the model's, as far as anyone knows, and so is read more strictly. */
  isForeign: boolean;
}

export interface Candidate {
  syntax: CallSyntax;
  isForeign: boolean;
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
  readonly #candidates: readonly Candidate[];
  readonly #byOpener = new Map<string, Candidate[]>();
  readonly #meanings = new Map<string, Meaning>();
  readonly #thinkEnds = new Map<string, string>();

  constructor(format: Format, purpose: Purpose) {
    const others = format === GENERIC ? FORMATS : [];
    const own = new Set([...format.calls, ...COMMON.calls]);
    const all = purpose === "content" ? [] : [...new Set([...own, ...others.flatMap(({ calls }) => calls)])];
    this.#candidates = all.map((syntax) => ({ syntax, isForeign: !own.has(syntax) }));
    this.unmarked = this.#candidates.filter(
      ({ syntax, isForeign }) => !syntax.openers.length && !isForeign && purpose !== "reasoning",
    );

    // The first meaning that a marker is given stands.
    for (const { syntax, isForeign } of this.#candidates) this.#add("call", isForeign, syntax.openers);
    const stops = [...format.stopTokens, ...COMMON.stopTokens];
    const foreignStops = others.flatMap(({ stopTokens }) => stopTokens).filter((token) => !isOrdinary(token));
    if (purpose !== "reasoning") {
      for (const { syntax, isForeign } of this.#candidates) this.#add("call-end", isForeign, syntax.closers);
      this.#addBlocks(format, false);
      this.#addThink(COMMON.think, false);
      for (const other of others) this.#addBlocks(other, true);
      this.#add("result", false, purpose === "content" ? [] : [COMMON.result]);
      this.#add("harmony", false, HARMONY_OPENERS);
      this.#add("stop", false, stops);
      this.#add("stop", true, foreignStops);
      this.#add(
        "special",
        false,
        format.specialTokens.filter((token) => !isOrdinary(token)),
      );
    }

    this.markers = new Markers([...this.#meanings.keys()]);
    this.inThink = new Markers(this.#withRole("think", "think-end", "answer", "stop"));
    this.stops = new Markers([...stops, ...foreignStops]);
    this.openers = new Markers(this.#withRole("call"));
    const answerEnds = [format, ...others].map(({ answer }) => answer?.alsoCloses);
    this.closers = new Markers([...all.flatMap(({ closers }) => closers), ...answerEnds]);
  }

  meaningOf(marker: string): Meaning {
    return this.#meanings.get(marker) ?? { role: "special", isForeign: true };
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

  #addBlocks({ think, answer }: Format, isForeign: boolean): void {
    if (think) this.#addThink(think, isForeign);
    if (!answer || (isForeign && isOrdinary(answer.open))) return;
    this.#add("answer", isForeign, [answer.open]);
    this.#add("answer-end", isForeign, [answer.close, answer.alsoCloses]);
  }

  #addThink({ open, alsoOpens, close }: ThinkMarkers, isForeign: boolean): void {
    this.#add("think", isForeign, [open, alsoOpens]);
    for (const opener of [open, alsoOpens ?? open]) this.#thinkEnds.set(opener, close);
    this.#add("think-end", isForeign, [close]);
  }

  #add(role: Role, isForeign: boolean, markers: readonly (string | undefined)[]): void {
    for (const marker of markers) {
      if (marker && !this.#meanings.has(marker)) this.#meanings.set(marker, { role, isForeign });
    }
  }

  #withRole(...roles: Role[]): string[] {
    return [...this.#meanings].flatMap(([marker, { role }]) => (roles.includes(role) ? marker : []));
  }
}

const tables = new Map<string, MarkerTable>();

/** A table is built when it is first needed, and then shared by every turn. */
export function markerTable(format: Format, purpose: Purpose): MarkerTable {
  const key = `${format.name} ${purpose}`;
  const table = tables.get(key) ?? new MarkerTable(format, purpose);
  tables.set(key, table);
  return table;
}
