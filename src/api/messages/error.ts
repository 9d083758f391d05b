import type { TurnError } from "../../turn/error.ts";
import type { JsonObject } from "../../turn/turn.ts";

const TYPES = new Map([
  [401, "authentication_error"],
  [403, "permission_error"],
  [404, "not_found_error"],
  [413, "request_too_large"],
  [429, "rate_limit_error"],
  [503, "overloaded_error"],
  [504, "timeout_error"],
]);

/** Anthropic's API has no code for an overflow, so its clients look for these words. */
const OVERFLOW = "prompt is too long";

/** An error as Anthropic's API shapes it. */
export function anthropicError({ status, code, message, param }: TurnError, requestId?: string): JsonObject {
  const type = TYPES.get(status) ?? (status < 500 ? "invalid_request_error" : "api_error");
  const needsWords = code === "context_length_exceeded" && !message.includes(OVERFLOW);
  // This code makes the SDK's tool runner send the whole history instead. Any other 400 ends its run.
  const details = param === "thread" ? { error_code: "thread_unsupported_request" } : undefined;
  const error = { type, message: needsWords ? `${OVERFLOW}: ${message}` : message, details };
  return { type: "error", error, request_id: requestId };
}
