import { TurnError } from "../../turn/error.ts";
import type { JsonObject } from "../../turn/turn.ts";

/** The pipeline names a field as Chat Completions does. */
const FIELDS = new Map([
  ["messages", "input"],
  ["response_format", "text.format"],
  ["max_tokens", "max_output_tokens"],
]);

/** The same error, pointing at the field that a Responses client sent. */
export function inResponsesTerms(error: TurnError): TurnError {
  const param = FIELDS.get(error.param ?? "");
  return param ? new TurnError(error.code, error.message, param).because(error.why) : error;
}

/** A failed response's `error`, whose `code` must be one of a few. The proxy's own code stands beside it. */
export function responseError({ code, status, message }: TurnError): JsonObject {
  // OpenAI's types lack the code for an overflow, but Codex compacts on no other.
  const isKnown = code === "rate_limit_exceeded" || code === "context_length_exceeded";
  const general = status === 400 ? "invalid_prompt" : "server_error";
  return { code: isKnown ? code : general, message, harmony_edge_code: code };
}
