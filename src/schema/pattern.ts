import { RE2JS } from "re2js";

const MAX_PATTERN_LENGTH = 1024;
/** Counted repeats multiply into instructions, and matching takes time in proportion to them. */
const MAX_INSTRUCTIONS = 10_000;

export interface Pattern {
  /** The most steps that each character of a text can take. */
  size: number;
  test(text: string): boolean;
}

/**
 * Compiles a schema's `pattern` for RE2, which never backtracks, so that no client can stall the Worker with one.
 * Gives undefined for what RE2 cannot read, such as a look-ahead.
 */
export function compilePattern(source: unknown): Pattern | undefined {
  if (typeof source !== "string" || source.length > MAX_PATTERN_LENGTH) return undefined;
  // An upper bound that is known before the cost of compiling is paid.
  const repeats = [...source.matchAll(/\{(?:\d+,)?(\d+),?\}/g)].reduce(
    (most, [, count]) => Math.max(most, Number(count)),
    1,
  );
  if (source.length * repeats > 10 * MAX_INSTRUCTIONS) return undefined;
  try {
    const program = RE2JS.compile(RE2JS.translateRegExp(source));
    const size = program.programSize();
    return size > MAX_INSTRUCTIONS ? undefined : { size, test: (text) => program.matcher(text).find() };
  } catch {
    return undefined;
  }
}
