// V8 keeps a string at two bytes a character if even one is outside Latin-1. So a single curly apostrophe doubles a
// context, which a turn must hold to its end in case of a follow-up, and seldom reads again.

/** Below this, the getter and its buffer cost more than they save. */
const MIN_LENGTH = 1024;
/** Roughly what V8 adds to each value. */
const OVERHEAD = { object: 48, field: 8, string: 16, getter: 512 };
const WIDE = /[\u0100-\uffff]/;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * Replaces long two-byte strings in plain data with getters over their UTF-8, in place, so that every holder of the
 * objects gains and none can tell. Gives about how many bytes the data then holds.
 *
 * @param holders All that hold these strings. One that is left out keeps its string alive beside the bytes.
 * @param others Data that is only counted.
 */
export function compactText(holders: readonly object[], others: readonly object[] = []): number {
  const seen = new Set<object>();
  const texts = new Map<string, Uint8Array | undefined>();
  let size = 0;

  function bytesOf(text: string, mayCompact: boolean): Uint8Array | undefined {
    if (texts.has(text)) return texts.get(text);
    const width = WIDE.test(text) ? 2 : 1;
    // Half of a surrogate pair would not come back from UTF-8.
    const isWorthTrying = mayCompact && width === 2 && text.length >= MIN_LENGTH && text.isWellFormed();
    const utf8 = isWorthTrying ? encoder.encode(text) : undefined;
    // Chinese, say, is larger in UTF-8.
    const bytes = utf8 && utf8.length + OVERHEAD.getter < 2 * text.length ? utf8 : undefined;
    size += bytes ? bytes.length + OVERHEAD.getter : width * text.length + OVERHEAD.string;
    texts.set(text, bytes);
    return bytes;
  }

  function visit(holder: object, mayCompact: boolean): void {
    if (seen.has(holder)) return;
    seen.add(holder);
    size += OVERHEAD.object;
    for (const [key, value] of Object.entries(holder)) {
      size += OVERHEAD.field;
      if (typeof value === "object" && value) visit(value, mayCompact);
      const bytes = typeof value === "string" && bytesOf(value, mayCompact);
      if (bytes && mayCompact) Object.defineProperty(holder, key, { get: readerOf(bytes) });
    }
  }

  for (const holder of holders) visit(holder, true);
  for (const other of others) visit(other, false);
  return size;
}

/** Made out here, since a closure inside `compactText` would keep its table of the strings alive. */
function readerOf(bytes: Uint8Array): () => string {
  return () => decoder.decode(bytes);
}
