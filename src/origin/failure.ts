import { contextOverflow, type ErrorCode, TurnError } from "../turn/error.ts";
import { isObject } from "../turn/turn.ts";

/**
 * - `refused`: no connection, or an HTTP status that is no fault of the request.
 * - `broken`: an error of the server's own, or a stream that did not end properly.
 * - `silent`: a time limit passed.
 */
export type FailureKind = "refused" | "broken" | "silent";

/** A failure of one origin, where another might succeed. A fault of the request is a plain `TurnError`. */
export class OriginFailure extends TurnError {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, problem: string, code?: ErrorCode) {
    super(code ?? (kind === "silent" ? "origin_timeout" : "origin_error"), `The origin ${problem}`);
    this.kind = kind;
  }
}

const MAX_QUOTE = 500;

/** How vLLM, by version, and llama.cpp say that a prompt and its `max_tokens` do not fit. */
const OVERFLOW =
  /maximum context length|context length is only|max_model_len|maximum model length|exceeds the available context/i;

/** vLLM 0.10 labels even a dead engine as a bad request. */
const DEAD_ENGINE = /EngineCore encountered|EngineDeadError/;

/** The error for an origin's HTTP status and parsed body. */
export function errorForStatus(status: number, body: unknown): TurnError {
  const said = messageIn(body);
  const reason = said ? `: ${said}` : ".";
  if ((status === 400 || status === 422) && !DEAD_ENGINE.test(said)) {
    if (OVERFLOW.test(said)) return contextOverflow(`The origin said: ${said}`);
    return new TurnError("invalid_request", `The origin refused the request${reason}`);
  }
  if (status === 413) return new TurnError("request_too_large", "The request is larger than the origin accepts.");
  if (status === 401 || status === 403) {
    const advice = "The operator should check ORIGIN_API_KEY and ORIGINS.";
    return new OriginFailure("refused", `refused the proxy's credentials (HTTP ${status}). ${advice}`);
  }
  if (status === 429) return new OriginFailure("refused", `is at its rate limit${reason}`, "rate_limit_exceeded");
  if (status === 503) return new OriginFailure("refused", `is unavailable${reason}`, "origin_unavailable");
  return new OriginFailure(status === 500 || status === 400 ? "broken" : "refused", `answered HTTP ${status}${reason}`);
}

/** The error for an error event. Before the first token, that is how an engine refuses a request. */
export function errorForEvent(event: unknown, hasTokens: boolean): TurnError {
  const { code } = detailsIn(event);
  const error = errorForStatus(typeof code === "number" ? code : 500, event);
  if (!hasTokens && !(error instanceof OriginFailure)) return error;
  return new OriginFailure("broken", `failed while generating: ${messageIn(event) || "it gave no reason."}`);
}

/** vLLM has nested its error's fields under `error`, left them flat, and made `error` a string. */
function detailsIn(body: unknown): Record<string, unknown> {
  if (!isObject(body)) return {};
  if (typeof body.error === "string") return { message: body.error };
  return isObject(body.error) ? body.error : body;
}

function messageIn(body: unknown): string {
  const { message, detail } = detailsIn(body);
  const text = message ?? detail ?? "";
  return (typeof text === "string" ? text : JSON.stringify(text)).slice(0, MAX_QUOTE);
}
