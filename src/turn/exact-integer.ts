// A double holds integers only up to 2^53, but ids and seeds have 19 digits. These go on as they were written.

/** What `JSON.rawJSON` makes, and `JSON.stringify` prints as it is. */
export interface ExactInteger {
  readonly rawJSON: string;
}

/** TypeScript's library lacks these so far, and so does Node 20. workerd has them. */
const json = JSON as unknown as {
  rawJSON(text: string): ExactInteger;
  isRawJSON?(value: unknown): boolean;
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
};

const LONG_INTEGER = /[:,[]\s*-?\d{16}/;

/** Parses JSON, in which an integer that a double would round becomes an `ExactInteger`. */
export function parseExactly(text: string, mayHaveLongInteger = LONG_INTEGER.test(text)): unknown {
  // A reviver makes parsing several times slower.
  if (!mayHaveLongInteger) return JSON.parse(text);
  return json.parse(text, (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? json.rawJSON(source) : value,
  );
}

export function isExactInteger(value: unknown): value is ExactInteger {
  return json.isRawJSON?.(value) ?? false;
}

/** A value as `JSON.parse` would have given it, if it is an integer. For comparing, and for what needs no last digit. */
export function rounded(value: unknown): unknown {
  return isExactInteger(value) ? Number(value.rawJSON) : value;
}

export function plus(integer: number | ExactInteger, step: number): number | ExactInteger {
  return typeof integer === "number" ? integer + step : json.rawJSON(String(BigInt(integer.rawJSON) + BigInt(step)));
}
