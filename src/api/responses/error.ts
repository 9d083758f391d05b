import { TurnError } from "../../turn/error.ts";

/** The pipeline names a field as Chat Completions does. */
const FIELDS = new Map([
  ["messages", "input"],
  ["response_format", "text.format"],
  ["max_tokens", "max_output_tokens"],
]);

/** The same error, pointing at the field that a Responses client sent. */
export function inResponsesTerms(error: TurnError): TurnError {
  const param = FIELDS.get(error.param ?? "");
  return param ? new TurnError(error.code, error.message, param) : error;
}
