import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Gauges } from "../../server/host-state.ts";
import type { RequestLine, TurnLine } from "../../traffic/log-lines.ts";
import { hasFinished, isRescue } from "../../traffic/result.ts";

/** Each of these is named by the operator or by an origin, so no client can add a series. */
const WHO = ["key", "model", "origin"];
/** A histogram has a dozen series for each set of labels, so it does without the key. */
const WHERE = ["model", "origin", "mode"];
const FIRST_TOKEN_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];
const TURN_SECONDS = [0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900];

/** Counted one at a time, each line would find the code and the tables out of the processor's caches. */
const LINES_AT_ONCE = 64;

type Line = TurnLine | RequestLine | { event: "storage_failure"; cause: string };

/** Prometheus's view of the Worker's log. It is counted from the lines, so the two cannot disagree. */
export class Metrics {
  readonly registry = new Registry();
  readonly #turns = this.#counter("turns", "Turns, by how they ended.", [...WHO, "mode", "outcome"]);
  readonly #requests = this.#counter("other_requests", "Requests that ran no turn, refusals among them.", [
    ...WHO,
    "outcome",
  ]);
  readonly #generations = this.#counter("generations", "Requests to an origin for a turn, follow-ups among them.", WHO);
  readonly #tokens = this.#counter("tokens", "Tokens. Cached is part of input, and reasoning of output.", [
    ...WHO,
    "kind",
  ]);
  readonly #wasted = this.#counter("wasted_tokens", "Tokens that were generated and then thrown away.", WHO);
  readonly #repairs = this.#counter("repairs", "Turns that finished after they were mended in place.", [
    ...WHO,
    "repair",
  ]);
  readonly #rescues = this.#counter("rescues", "Turns that finished after a rescue.", [...WHO, "rescue"]);
  readonly #failedRescues = this.#counter("failed_rescues", "Turns that failed in spite of a rescue.", [
    ...WHO,
    "rescue",
  ]);
  readonly #observed = this.#counter("observed_faults", "Observed turns, by what the proxy would have done.", [
    ...WHO,
    "name",
  ]);
  readonly #originFailures = this.#counter("origin_failures", "Times that an origin failed a request.", [
    "model",
    "origin",
    "code",
  ]);
  readonly #storageFailures = this.#counter("storage_failures", "Calls to storage that failed.", ["cause"]);
  readonly #firstToken = this.#histogram(
    "time_to_first_token",
    "Time until an origin began to answer a turn.",
    FIRST_TOKEN_SECONDS,
  );
  readonly #duration = this.#histogram("turn_duration", "Time from a turn's start to its end.", TURN_SECONDS);
  readonly #open = this.#gauge("open_requests", "Clients' requests that are being served.", []);
  readonly #originOpen = this.#gauge("origin_open_requests", "Requests that an origin is serving.", ["origin"]);
  readonly #originUp = this.#gauge("origin_up", "1 if an origin lists its models and is not skipped for a failure.", [
    "origin",
  ]);

  readonly #uncounted: string[] = [];

  /** Takes a line of workerd's output, which may also be its own words, or two writes that ran together. */
  count(text: string): void {
    if (text.startsWith('{"time":') && this.#uncounted.push(text) >= LINES_AT_ONCE) this.#catchUp();
  }

  /** What Prometheus is sent. */
  print(): Promise<string> {
    this.#catchUp();
    return this.registry.metrics();
  }

  #catchUp(): void {
    for (const text of this.#uncounted.splice(0)) {
      try {
        this.#countLine(JSON.parse(text) as Line);
      } catch {
        // The line has been printed. Failing to count it must not end the server.
      }
    }
  }

  setGauges({ openRequests, origins }: Gauges): void {
    this.#open.set(openRequests);
    // A reload may have taken an origin away.
    for (const gauge of [this.#originUp, this.#originOpen]) gauge.reset();
    for (const { name: origin, isUp, openRequests } of origins) {
      this.#originUp.set({ origin }, Number(isUp));
      this.#originOpen.set({ origin }, openRequests);
    }
  }

  #countLine(line: Line): void {
    if (line.event === "storage_failure") this.#storageFailures.inc({ cause: line.cause });
    if (line.event !== "turn" && line.event !== "request") return;
    const { key = "", model = "", origin = "" } = line;
    const who = { key, model, origin };
    for (const [kind, count] of Object.entries(line.tokens ?? {})) this.#tokens.inc({ ...who, kind }, amount(count));
    for (const { origin, code } of line.origin_failures ?? []) this.#originFailures.inc({ model, origin, code });
    if (line.event === "turn") this.#countTurn(line, who);
    else this.#requests.inc({ ...who, outcome: line.outcome });
  }

  #countTurn(line: TurnLine, who: Record<"key" | "model" | "origin", string>): void {
    const { mode, outcome, first_token_ms: firstToken } = line;
    const where = { model: who.model, origin: who.origin, mode };
    this.#turns.inc({ ...who, mode, outcome });
    for (const origin of line.origins) this.#generations.inc({ ...who, origin });
    this.#wasted.inc(who, amount(line.wasted_tokens));
    if (firstToken !== undefined) this.#firstToken.observe(where, firstToken / 1000);
    this.#duration.observe(where, line.duration_ms / 1000);
    for (const name of [...(line.would_repair ?? []), line.would_fail ?? []].flat())
      this.#observed.inc({ ...who, name });
    if (outcome === "client_left") return;
    const rescues = hasFinished(line) ? this.#rescues : this.#failedRescues;
    for (const name of line.repairs) {
      // A failover is counted against the origin that made it needed.
      const origin = (name === "failover" && line.origin_failures?.[0]?.origin) || who.origin;
      if (isRescue(name)) rescues.inc({ ...who, origin, rescue: name });
      else if (hasFinished(line)) this.#repairs.inc({ ...who, repair: name });
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `harmony_edge_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `harmony_edge_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    const registers = [this.registry];
    return new Histogram({ name: `harmony_edge_${name}_seconds`, help, labelNames: WHERE, buckets, registers });
  }
}

/** Counts come from an origin, and a counter throws at a negative one. */
function amount(count: unknown): number {
  return typeof count === "number" && count > 0 ? count : 0;
}
