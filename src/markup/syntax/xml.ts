// The little of XML that families borrow for their calls.

export const CDATA = { open: "<![CDATA[", close: "]]>" };

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export function decodeEntities(text: string): string {
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,6}|x[\da-fA-F]{1,5}));/g, (_, name?: string, code?: string) =>
    name ? (ENTITIES[name] ?? "") : String.fromCodePoint(Number(`0${code}`)),
  );
}

/** The value of a tag's first attribute, whose name has been read, and the attributes that follow it. */
export function splitAttributes(text: string): { value: string; others: string } {
  const [, , quoted, bare = "", others = ""] = /^\s*(?:(["'])(.*?)\1|(\S*))(.*)$/s.exec(text) ?? [];
  return { value: decodeEntities(quoted ?? bare), others };
}

export function escapeAttribute(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
}

/** Decodes text that arrives in pieces. Only what may be the start of an entity waits for the next. */
export class EntityDecoder {
  #held = "";

  push(piece: string): string {
    const text = this.#held + piece;
    this.#held = /&[#\w]{0,7}$/.exec(text.slice(-8))?.[0] ?? "";
    return decodeEntities(text.slice(0, text.length - this.#held.length));
  }

  flush(): string {
    return this.#held;
  }
}
