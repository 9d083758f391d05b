const BASE_STEPS = 100_000;
const STEPS_PER_CHARACTER = 16;

/**
 * Bounds the work that a client's schema can cause, in proportion to the size of the value. A step is about one visit
 * to a subschema. Running out throws a RangeError, as a value that is too deep for the stack does.
 */
export class Budget {
  #left = BASE_STEPS;

  /** Allows the work for so many more characters of JSON. */
  allow(characters: number): void {
    this.#left += characters * STEPS_PER_CHARACTER;
  }

  spend(steps: number): void {
    if (steps > this.#left) throw new RangeError("The schema takes too long to apply.");
    this.#left -= steps;
  }
}

/** The result of some work, or undefined if it ran out of budget or of stack. */
export function withinBudget<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
