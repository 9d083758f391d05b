import type { TurnError } from "../turn/error.ts";

export interface OpenAiError {
  message: string;
  type: string;
  param: string | null;
  code: string;
  /** The HTTP status, which an error inside a stream has no other way to give. */
  status: number;
}

/** An error as OpenAI's APIs shape it. */
export function openAiError({ message, status, param, code }: TurnError): { error: OpenAiError } {
  return { error: { message, type: typeOf(status), param: param ?? null, code, status } };
}

function typeOf(status: number): string {
  if (status === 401) return "authentication_error";
  if (status === 403) return "permission_error";
  if (status === 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}
