// The log is a line of JSON for each event: names and numbers, never a prompt, a reply, a key or an error's message.
import { unicodeEscapes } from "../json/escapes.ts";
import type { StorageFailure } from "../memory/open-store.ts";
import { TurnError } from "../turn/error.ts";
import type { Finish, GenerationEvent, TurnStream, Usage } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";
import type { AppContext } from "./env.ts";
import type { RequestLabels, RequestLine, TurnLine } from "./log-lines.ts";

/** The most characters of anything that a client chose. */
const MAX_TEXT = 200;
/** JSON leaves these raw, as in the path `/x%E2%80%A8`, but Node's readline and other readers end a line at them. */
const LINE_BREAKS = /[\u0085\u2028\u2029]/g;

/** Passes a turn on, and writes its line when it ends. */
export function logged(stream: TurnStream, c: AppContext, requestedModel: string): TurnStream {
  return async (sink) => {
    c.get("exchange").hasTurn = true;
    const began = Date.now();
    const generations: Pick<GenerationEvent, "id" | "model" | "origin" | "route">[] = [];
    const repairs = new Set<RepairName>();
    let spent: { usage: Usage; wasted: number } | undefined;
    let firstToken: number | undefined;
    let finish: Finish | undefined;
    let error: TurnError | undefined;
    try {
      await stream((batch) => {
        for (const event of batch) {
          if (event.type === "generation") generations.push(event);
          else if (event.type === "start") firstToken = Date.now() - began;
          else if (event.type === "usage") spent = event;
          else if (event.type === "repair") repairs.add(event.name);
          else if (event.type === "finish") finish = event;
        }
        return sink(batch);
      });
    } catch (thrown) {
      error = TurnError.from(thrown);
      throw error;
    } finally {
      const last = generations.at(-1);
      // An API may answer a finish with an error. A client that leaves once its turn has finished changes nothing.
      const failure = finish && error?.code === "client_left" ? undefined : error;
      write({
        event: "turn",
        ...labelsOf(c),
        model: last?.model,
        // A name that no origin serves is only the client's text.
        requested_model: last && last.model !== requestedModel ? requestedModel.slice(0, MAX_TEXT) : undefined,
        origin: last?.origin,
        origin_route: last?.route,
        generation_ids: generations.flatMap(({ id }) => id ?? []),
        outcome: failure?.code ?? finish?.reason ?? "internal_error",
        first_token_ms: firstToken,
        duration_ms: Date.now() - began,
        tokens: finish?.usage ?? spent?.usage,
        wasted_tokens: spent?.wasted,
        repairs: [...repairs],
        follow_ups: Math.max(0, generations.length - 1),
        stack: error && stackOf(error),
      } satisfies TurnLine);
    }
  };
}

/** Writes the line of a request that ran no turn. */
export function logRequest(c: AppContext, status: number, refusal: TurnError | undefined): void {
  const { exchange }: Partial<AppContext["var"]> = c.var;
  const served = exchange?.served;
  const stopped = exchange?.signal.reason as TurnError | undefined;
  write({
    event: "request",
    ...labelsOf(c),
    method: c.req.method,
    status,
    outcome: (refusal ?? stopped)?.code ?? "ok",
    model: served?.model,
    origin: served?.origin,
    generation_ids: served?.id ? [served.id] : undefined,
    duration_ms: exchange && Date.now() - exchange.began,
    tokens: served?.tokens,
  } satisfies RequestLine);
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

/** Where an unexpected error was thrown. Its message is left out, since that may quote a prompt. */
function stackOf({ cause }: TurnError): string[] | undefined {
  if (!(cause instanceof Error)) return undefined;
  const frames = (cause.stack ?? "").replace(cause.message, "").split("\n").slice(0, 8);
  return frames.map((frame) => frame.trim());
}
