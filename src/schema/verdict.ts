/** Why a value is not known to be valid. */
export interface Finding {
  status: "invalid" | "unchecked";
  message: string;
  /** The keys and indexes that lead to the part that the message is about. */
  path: readonly (string | number)[];
}

/** Undefined means valid. */
export type Verdict = Finding | undefined;

const MAX_DESCRIPTION = 300;

export function invalid(message: string): Finding {
  return { status: "invalid", message, path: [] };
}

export function unchecked(message: string): Finding {
  return { status: "unchecked", message, path: [] };
}

export function isInvalid(verdict: Verdict): boolean {
  return verdict?.status === "invalid";
}

/** The verdict of two demands together: one that is broken outweighs one that could not be checked. */
export function both(first: Verdict, second: Verdict): Verdict {
  return isInvalid(first) || !isInvalid(second) ? (first ?? second) : second;
}

/** A member's verdict, as seen from the object or array that holds it. */
export function under(key: string | number, verdict: Verdict): Verdict {
  return verdict && { ...verdict, path: [key, ...verdict.path] };
}

/** Such as `#/stops/2: Expected string, not integer.` */
export function describe({ path, message }: Finding): string {
  const segments = path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`);
  return `#${segments.join("")}: ${message}`.slice(0, MAX_DESCRIPTION);
}

export function wrongType(expected: Iterable<string>, found: string): Finding {
  const names = new Set(expected);
  if (names.has("number")) names.delete("integer");
  return invalid(`Expected ${[...names].join(" or ")}, not ${found}.`);
}

export function missing(key: string): Finding {
  return invalid(`The required property "${key}" is missing.`);
}

export const NOT_ALLOWED = invalid("The schema allows nothing here.");
