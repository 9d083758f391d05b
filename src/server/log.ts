// The log is a line of JSON for each event: names and numbers, never a prompt, a reply, a key or an error's message.

import { unicodeEscapes } from "../json/escapes.ts";
import type { StorageFailure } from "../memory/open-store.ts";
import type { RequestLabels, RequestLine, TurnFacts, TurnLine } from "../traffic/log-lines.ts";
import { causeOf, stackOf } from "../traffic/log-lines.ts";
import type { TurnError } from "../turn/error.ts";
import type { AppContext } from "./env.ts";

/** The most characters of anything that a client chose. */
const MAX_TEXT = 200;
/** JSON leaves these raw, as in the path `/x%E2%80%A8`, but Node's readline and other readers end a line at them. */
const LINE_BREAKS = /[\u0085\u2028\u2029]/g;

export function logTurn(c: AppContext, facts: TurnFacts): TurnLine {
  const line: TurnLine = { event: "turn", ...labelsOf(c), ...facts };
  write(line);
  return line;
}

/** Writes the line of a request that ran no turn. */
export function logRequest(c: AppContext, status: number, refusal: TurnError | undefined): RequestLine {
  const { exchange }: Partial<AppContext["var"]> = c.var;
  const served = exchange?.served;
  const stopped = exchange?.signal.reason as TurnError | undefined;
  const line: RequestLine = {
    event: "request",
    ...labelsOf(c),
    method: c.req.method,
    status,
    outcome: (refusal ?? stopped)?.code ?? "ok",
    cause: causeOf(refusal),
    model: served?.model,
    origin: served?.origin,
    origin_failures: exchange?.originFailures.length ? exchange.originFailures : undefined,
    generation_ids: served?.id ? [served.id] : undefined,
    duration_ms: exchange && Date.now() - exchange.began,
    tokens: served?.tokens,
  };
  write(line);
  return line;
}

/** Most failures of storage are not shown to the client, so this is where the operator learns of them. */
export function logStorageFailure(c: AppContext, failure: StorageFailure): void {
  write({ event: "storage_failure", ...labelsOf(c), ...failure }, console.warn);
}

/** Logs a bug that was met outside any turn. */
export function logBug(c: AppContext, error: TurnError): void {
  write({ event: "bug", ...labelsOf(c), stack: stackOf(error) }, console.error);
}

function write(line: object, print = console.log): void {
  const json = JSON.stringify({ time: new Date().toISOString(), ...line });
  print(json.replace(LINE_BREAKS, unicodeEscapes));
}

/** A request may be refused before it has an id or a client. */
function labelsOf(c: AppContext): RequestLabels {
  const { requestId, client }: Partial<AppContext["var"]> = c.var;
  return {
    request_id: requestId,
    client_request_id: c.req.header("x-request-id")?.slice(0, MAX_TEXT),
    key: client?.label,
    route: c.req.path.slice(0, MAX_TEXT),
  };
}
