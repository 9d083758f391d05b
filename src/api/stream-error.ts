import { type ErrorCode, TurnError } from "../turn/error.ts";

/** The usual words for each failure that may well not recur. */
const WORDS: Partial<Record<ErrorCode, string>> = {
  rate_limit_exceeded: "Too Many Requests, rate limit",
  origin_error: "Bad Gateway, server error",
  origin_unavailable: "Service Unavailable, server error",
  storage_unavailable: "Service Unavailable, server error",
  shutting_down: "Service Unavailable, server error",
  overloaded: "Service Unavailable, overloaded",
  origin_timeout: "Gateway Timeout, server error",
};

/**
 * A failure as it ends a stream, whose own status has already said 200. Agents such as pi then decide by the message
 * alone whether to try again, so a temporary failure begins with its status and the words that they look for.
 */
export function streamError(thrown: unknown): TurnError {
  const error = TurnError.from(thrown);
  const words = WORDS[error.code];
  return words ? new TurnError(error.code, `${error.status} ${words}: ${error.message}`, error.param) : error;
}
