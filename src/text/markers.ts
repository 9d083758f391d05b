interface Node {
  marker?: string;
  next: Map<number, Node>;
}

/** A set of strings to look for in text that is still arriving. Where one begins another, the longer counts. */
export class Markers {
  readonly #root: Node = { next: new Map() };
  readonly #firstCharacter: RegExp;

  /** White space around a marker is layout, and is left out. */
  constructor(markers: readonly (string | undefined)[], { keepsSpace = false } = {}) {
    for (const given of markers) {
      const marker = keepsSpace ? given : given?.trim();
      if (marker) this.#add(marker);
    }
    const codes = [...this.#root.next.keys()].map((code) => `\\u${code.toString(16).padStart(4, "0")}`);
    this.#firstCharacter = new RegExp(`[${codes.join("")}]`, "g");
  }

  /** The next place where a marker could begin, or -1. Most text has none, and costs only this search. */
  nextStart(text: string, from: number): number {
    this.#firstCharacter.lastIndex = from;
    return this.#firstCharacter.test(text) ? this.#firstCharacter.lastIndex - 1 : -1;
  }

  /** The marker that begins here, and whether more text could make it a marker, or a longer one. */
  matchAt(text: string, from: number): { marker: string | undefined; mayGrow: boolean } {
    let node = this.#root;
    let marker: string | undefined;
    for (let at = from; at < text.length; at++) {
      const next = node.next.get(text.charCodeAt(at));
      if (!next) return { marker, mayGrow: false };
      node = next;
      marker = node.marker ?? marker;
    }
    return { marker, mayGrow: node.next.size > 0 };
  }

  #add(marker: string): void {
    let node = this.#root;
    for (let at = 0; at < marker.length; at++) {
      const next = node.next.get(marker.charCodeAt(at)) ?? { next: new Map() };
      node.next.set(marker.charCodeAt(at), next);
      node = next;
    }
    node.marker = marker;
  }
}
