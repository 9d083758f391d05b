import type { Engine } from "../engines/engine.ts";
import { parseJson } from "../json/json-text.ts";
import { contextOverflow, type ErrorCode, TurnError } from "../turn/error.ts";
import { isObject } from "../turn/turn.ts";
import { cloudflareAdvice } from "./cloudflare.ts";

/**
 * - `unreached`: the connection failed before any status came.
 * - `refused`: an HTTP status that is no fault of the request.
 * - `broken`: an error of the server's own, or a stream that did not end properly.
 * - `silent`: a time limit passed.
 */
export type FailureKind = "unreached" | "refused" | "broken" | "silent";

/** The wait after a passing failure, and the longest that the origin's `Retry-After` may make it. */
const RETRY_MS = 250;
const MAX_RETRY_MS = 1000;

/** A failure of one origin, where another might succeed. A fault of the request is a plain `TurnError`. */
export class OriginFailure extends TurnError {
  readonly kind: FailureKind;
  /** The HTTP status with which the origin refused. */
  originStatus: number | undefined;
  /** The origin's own words, if it gave any. */
  said = "";

  constructor(kind: FailureKind, problem: string, code?: ErrorCode) {
    super(code ?? (kind === "silent" ? "origin_timeout" : "origin_error"), `The origin ${problem}`);
    this.kind = kind;
    this.why.origin_failure = kind;
  }

  get isUnreached(): boolean {
    return this.kind === "unreached";
  }

  /**
   * How long to wait before asking once more, if the failure may be a passing one. A Tunnel answers 502 when the
   * server has just closed a connection that it kept.
   */
  get retryMs(): number | undefined {
    if (this.originStatus !== 502 && this.originStatus !== 503) return undefined;
    const wait = Math.max(RETRY_MS, 1000 * Number(this.retryAfter ?? 0));
    return wait <= MAX_RETRY_MS ? wait : undefined;
  }

  /** Whether the origin has no such route. A 404 that names the model is about the model. */
  lacksRoute(model: string): boolean {
    return [404, 405, 501].includes(this.originStatus ?? 0) && !(model && this.said.includes(model));
  }
}

/** The origin found fault with the request itself. */
export class RequestRefused extends TurnError {
  /** The origin's own words. They may quote the request. */
  readonly said: string;

  constructor(said: string) {
    super("invalid_request", `The origin refused the request${reasonOf(said)}`);
    this.said = said;
  }
}

/** Whether a small route is not there. A gateway may refuse one that it does not know as if the key were wrong. */
export function isMissingRoute(error: unknown, model: string): boolean {
  if (!(error instanceof OriginFailure)) return false;
  return error.originStatus === 401 || error.originStatus === 403 || error.lacksRoute(model);
}

/** What an origin said against a request itself. llama.cpp gives a template's refusal as a 500. */
export function wordsOfRefusal(error: unknown): string | undefined {
  const isRefusal = error instanceof RequestRefused || (error instanceof OriginFailure && error.originStatus === 500);
  return isRefusal ? error.said : undefined;
}

/** What is needed to read one origin's errors. */
export interface ErrorSource {
  engine: Engine;
  /** Hides the origin's key and headers. */
  redact(text: string): string;
}

const MAX_QUOTE = 500;
/** Whole seconds, or an HTTP date. */
const RETRY_AFTER = /^(\d{1,7}|\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT)$/;

const replies = new WeakMap<TurnError, { status: number; text: string; type: string }>();

/** The response for which an error was made, with the origin's key hidden. One about that key is not for a client. */
export function responseBehind(error: TurnError): Response | undefined {
  const { status = 0, text, type = "" } = replies.get(error) ?? {};
  if (status < 400 || status === 401 || status === 403) return undefined;
  const headers = { "content-type": type, ...(error.retryAfter && { "retry-after": error.retryAfter }) };
  return new Response(text, { status, headers });
}

/** The error for a response that is not a success, given the start of its body. */
export function errorForResponse(response: Response, text: string, source: ErrorSource): TurnError {
  const { status, headers } = response;
  const error = readResponse(response, text, source);
  if (error instanceof OriginFailure) {
    error.originStatus = status;
    error.retryAfter = RETRY_AFTER.exec(headers.get("retry-after") ?? "")?.[0];
  }
  const type = headers.get("content-type") ?? "text/plain";
  replies.set(error, { status, text: source.redact(text), type });
  return error.because({ origin_status: status });
}

function readResponse(response: Response, text: string, source: ErrorSource): TurnError {
  const { status } = response;
  const body = parseJson(text);
  if (isObject(body) && status < 520) return errorForStatus(status, messageIn(body, source), source);
  const advice = cloudflareAdvice(response, text);
  if (advice) return new OriginFailure(status === 524 ? "silent" : "refused", `failed (HTTP ${status}). ${advice}`);
  if (status !== 400 && status !== 422) return errorForStatus(status, "", source);
  // A refusal that quotes a long request has been cut, and its JSON with it.
  if (/^\s*[{[]/.test(text)) return errorForStatus(status, quote(text, source), source);
  if (text && !/^\s*</.test(text) && !/\bHTTPS?\b/i.test(text))
    return errorForStatus(status, quote(text, source), source);
  // Such as nginx's page, "The plain HTTP request was sent to HTTPS port".
  const problem = `answered HTTP ${status} with no error of a model server's, so a gateway in front of it refused the proxy.`;
  return new OriginFailure("refused", `${problem} The operator should check the scheme, port and headers in ORIGINS.`);
}

function errorForStatus(status: number, said: string, { engine }: ErrorSource): TurnError {
  if ((status === 400 || status === 422) && !engine.isOwnFailure?.(said)) {
    return engine.isOverflow(said) ? contextOverflow(`The origin said: ${said}`) : new RequestRefused(said);
  }
  if (status === 413) return new TurnError("request_too_large", "The request is larger than the origin accepts.");
  return Object.assign(failureForStatus(status, reasonOf(said)), { said });
}

function failureForStatus(status: number, reason: string): OriginFailure {
  if (status === 401 || status === 403) {
    const advice = "The operator should check ORIGIN_API_KEY and ORIGINS.";
    return new OriginFailure("refused", `refused the proxy's credentials (HTTP ${status}). ${advice}`);
  }
  if (status >= 300 && status < 400) {
    const advice = "The proxy follows none, so ORIGINS must have the final URL.";
    return new OriginFailure("refused", `answered with a redirect (HTTP ${status}). ${advice}`);
  }
  if (status === 429) return new OriginFailure("refused", `is at its rate limit${reason}`, "rate_limit_exceeded");
  if (status === 503) return new OriginFailure("refused", `is unavailable${reason}`, "origin_unavailable");
  return new OriginFailure(status === 500 || status === 400 ? "broken" : "refused", `answered HTTP ${status}${reason}`);
}

/** The error for an error event. Before the first token, that is how an engine refuses a request. */
export function errorForEvent(event: unknown, hasTokens: boolean, source: ErrorSource): TurnError {
  const { code } = detailsIn(event);
  const said = messageIn(event, source);
  const error = errorForStatus(typeof code === "number" ? code : 500, said, source);
  const why = { origin_status: typeof code === "number" ? code : undefined };
  if (!hasTokens && !(error instanceof OriginFailure)) return error.because(why);
  const failure = new OriginFailure("broken", `failed while generating: ${said || "it gave no reason."}`);
  return Object.assign(failure, { said }).because(why);
}

/** Servers nest an error's fields under `error`, leave them flat, or make `error` a string. */
function detailsIn(body: unknown): Record<string, unknown> {
  if (!isObject(body)) return {};
  if (typeof body.error === "string") return { message: body.error };
  return isObject(body.error) ? body.error : body;
}

function messageIn(body: unknown, source: ErrorSource): string {
  const { message, detail } = detailsIn(body);
  const text = message ?? detail ?? "";
  return quote(typeof text === "string" ? text : JSON.stringify(text), source);
}

/** Secrets are hidden first, since the cut could leave half of one. */
function quote(text: string, source: ErrorSource): string {
  return source.redact(text).slice(0, MAX_QUOTE);
}

function reasonOf(said: string): string {
  return said ? `: ${said}` : ".";
}
