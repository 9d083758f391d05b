import { Counter, Histogram, Registry } from "prom-client";
import type { RequestLine, TurnLine } from "../../server/log-lines.ts";
import { RESCUES } from "../../turn/repairs.ts";

/** Each of these is named by the operator or by an origin, so no client can add a series. */
const WHO = ["key", "model", "origin"];
const SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

type Line = TurnLine | RequestLine | { event: "storage_failure"; cause: string };

/** Prometheus's view of the Worker's log. It is counted from the lines, so the two cannot disagree. */
export class Metrics {
  readonly registry = new Registry();
  readonly #turns = this.#counter("turns", "Turns, by how they ended.", [...WHO, "outcome"]);
  readonly #requests = this.#counter("other_requests", "Requests that ran no turn, refusals among them.", [
    ...WHO,
    "outcome",
  ]);
  readonly #tokens = this.#counter("tokens", "Tokens. Cached is part of input, and reasoning of output.", [
    ...WHO,
    "kind",
  ]);
  readonly #wasted = this.#counter("wasted_tokens", "Tokens that were generated and then thrown away.", WHO);
  readonly #repairs = this.#counter("repairs", "Turns that were mended in place.", [...WHO, "repair"]);
  readonly #rescues = this.#counter("rescues", "Turns for which an origin was asked again.", [...WHO, "rescue"]);
  readonly #storageFailures = this.#counter("storage_failures", "Calls to storage that failed.", ["cause"]);
  readonly #firstToken = new Histogram({
    name: "harmony_edge_time_to_first_token_seconds",
    help: "Time from a turn's start until an origin began to answer.",
    labelNames: WHO,
    buckets: SECONDS,
    registers: [this.registry],
  });

  /** Takes a line of workerd's output, which may also be its own words, or two writes that ran together. */
  count(text: string): void {
    if (!text.startsWith('{"time":')) return;
    try {
      this.#countLine(JSON.parse(text) as Line);
    } catch {
      // The line is still printed. Failing to count it must not end the server.
    }
  }

  #countLine(line: Line): void {
    if (line.event === "turn") this.#countTurn(line);
    else if (line.event === "request") this.#countRequest(line);
    else if (line.event === "storage_failure") this.#storageFailures.inc({ cause: line.cause });
  }

  #countRequest(line: RequestLine): void {
    this.#requests.inc({ ...whoOf(line), outcome: line.outcome });
    this.#countTokens(line);
  }

  #countTokens(line: TurnLine | RequestLine): void {
    const who = whoOf(line);
    for (const [kind, count] of Object.entries(line.tokens ?? {})) this.#tokens.inc({ ...who, kind }, amount(count));
  }

  #countTurn(line: TurnLine): void {
    const who = whoOf(line);
    this.#turns.inc({ ...who, outcome: line.outcome });
    this.#countTokens(line);
    this.#wasted.inc(who, amount(line.wasted_tokens));
    if (line.first_token_ms !== undefined) this.#firstToken.observe(who, line.first_token_ms / 1000);
    for (const name of line.repairs) {
      if (RESCUES.some((rescue) => rescue === name)) this.#rescues.inc({ ...who, rescue: name });
      else this.#repairs.inc({ ...who, repair: name });
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `harmony_edge_${name}_total`, help, labelNames, registers: [this.registry] });
  }
}

function whoOf({ key = "", model = "", origin = "" }: TurnLine | RequestLine): Record<string, string> {
  return { key, model, origin };
}

/** Counts come from an origin, and a counter throws at a negative one. */
function amount(count: unknown): number {
  return typeof count === "number" && count > 0 ? count : 0;
}
