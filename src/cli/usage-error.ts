/** A problem that the user can mend. The command prints its message, with no stack. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
