// Comparing the prints of samples. They are compared in units, so that no marker is cut in two.

/** A tag such as `<think>` or `[INST]`. */
const TAG = /<<[^<>\n]*>>|<[^<>\n]*>|◁[^◁▷\n]*▷|\[\/?[A-Z_]+\]|\[\[\/?\w+\]\]/;
/** Kimi K3 makes one marker of two tokens and a word, as in `<|close|>think<|sep|>`. */
const COMPOUND = /<\|\w+\|>\w+<\|\w+\|>/;

/** One way to cut markup into markers. Which is right, only reading a sample back can show. */
export class Markup {
  readonly #marker: string;

  constructor({ joinsTokens }: { joinsTokens: boolean }) {
    this.#marker = joinsTokens ? `${COMPOUND.source}|${TAG.source}` : TAG.source;
  }

  markersIn(text: string): string[] {
    return text.match(new RegExp(this.#marker, "g")) ?? [];
  }

  /** The marker with which a text opens, with the white space after it, and the rest. */
  afterFirst(text: string): [string, string] {
    const first = new RegExp(`^\\s*(?:${this.#marker})\\s*`).exec(text)?.[0] ?? text;
    return [first, text.slice(first.length)];
  }

  /** What comes before the marker or the word with which a text ends, and that marker. */
  beforeLast(text: string): [string, string] {
    const trimmed = text.trimEnd();
    const last = new RegExp(`(?:${this.#marker}|[^\\s>]+)$`).exec(trimmed)?.[0] ?? "";
    return [trimmed.slice(0, trimmed.length - last.length), last];
  }

  sharedStart(a: string, b: string): string {
    return shared(this.#units(a), this.#units(b)).join("");
  }

  sharedEnd(a: string, b: string): string {
    return shared(this.#units(a).reverse(), this.#units(b).reverse()).reverse().join("");
  }

  #units(text: string): string[] {
    return text.match(new RegExp(`${this.#marker}|\\w+|[^]`, "gu")) ?? [];
  }
}

function shared(a: string[], b: string[]): string[] {
  const end = a.findIndex((unit, at) => unit !== b[at]);
  return end < 0 ? a : a.slice(0, end);
}

/** The text before a part and after it, if it has that part. */
export function around(text: string, part: string): [string, string] | undefined {
  const at = text.indexOf(part);
  return at < 0 ? undefined : [text.slice(0, at), text.slice(at + part.length)];
}

/** A text less this start, whatever white space comes before it. */
export function withoutStart(text: string, start = ""): string {
  const [rest, marker] = [text.trimStart(), start.trim()];
  return marker && rest.startsWith(marker) ? rest.slice(marker.length) : text;
}

export function withoutEnd(text: string, end: string): string {
  return text.endsWith(end) ? text.slice(0, text.length - end.length) : text;
}
