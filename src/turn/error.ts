const STATUSES = {
  invalid_request: 400,
  unsupported_parameter: 400,
  limit_exceeded: 400,
  context_length_exceeded: 400,
  previous_response_not_found: 400,
  invalid_api_key: 401,
  permission_denied: 403,
  not_found: 404,
  model_not_found: 404,
  request_too_large: 413,
  rate_limit_exceeded: 429,
  client_left: 499,
  misconfigured: 500,
  internal_error: 500,
  origin_error: 502,
  /** The model did not write a well-formed turn, and asking again did not help. */
  broken_turn: 502,
  storage_unavailable: 503,
  /** The requests in flight have taken all the memory that the proxy may use. */
  overloaded: 503,
  shutting_down: 503,
  origin_unavailable: 503,
  origin_timeout: 504,
} as const;

export type ErrorCode = keyof typeof STATUSES;

/** What lies behind a failure, in the proxy's own words and numbers, so that it can be logged. */
export interface Why {
  /** The request's field at fault. */
  field?: string;
  /** The limit that was passed: a setting's name, or one of the fixed ones in lower case. */
  limit?: string;
  /** The setting that is wrong. */
  setting?: string;
  /** What the model got wrong, by the name of the rescue that could not mend it. */
  fault?: string;
  origin_status?: number;
  origin_failure?: "unreached" | "refused" | "broken" | "silent";
}

/** In the path of a field, what follows these is a name of the client's own. */
const OWN_NAMES = /(?<=^metadata|^logit_bias)[.[].*/s;

/** A failure to tell the client of. Each API gives it its own shape. The message may quote a request: never log it. */
export class TurnError extends Error {
  override readonly name = "TurnError";
  readonly code: ErrorCode;
  readonly status: number;
  /** The request's field at fault. */
  readonly param: string | undefined;
  /** The reply's `Retry-After` header, where the time to wait is known. */
  retryAfter: string | undefined;
  why: Why;

  constructor(code: ErrorCode, message: string, param?: string) {
    super(message);
    this.code = code;
    this.status = STATUSES[code];
    this.param = param;
    this.why = { field: param?.replace(OWN_NAMES, "") };
  }

  because(why: Why): this {
    this.why = { ...why, ...this.why, field: this.why.field ?? why.field };
    return this;
  }

  /** Anything that was thrown, as an error fit to show. */
  static from(thrown: unknown): TurnError {
    if (thrown instanceof TurnError) return thrown;
    const error = new TurnError("internal_error", "harmony-edge failed unexpectedly. Its log says where.");
    error.cause = thrown;
    return error;
  }
}

export function overLimit(limit: string, message: string, param?: string): TurnError {
  return new TurnError("limit_exceeded", message, param).because({ limit });
}

/** The overflow error, in the words and with the code that clients look for. */
export function contextOverflow(detail: string): TurnError {
  const message = `The prompt is too long for this model's maximum context length. ${detail}`;
  return new TurnError("context_length_exceeded", message, "messages").because({ limit: "context" });
}

/** What ends a turn that nobody waits for any more. */
export function clientLeft(): TurnError {
  return new TurnError("client_left", "The client closed the connection.");
}
