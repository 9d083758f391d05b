import { EventEmitter, once } from "node:events";
import * as z from "zod";
import { parseJson } from "../../json/json-text.ts";
import type { SeenTurn } from "./ask-chat.ts";

/** A line comes by another pipe than its response, and so may come after it. */
const PATIENCE_MS = 3000;

/** A request that ran no turn has a line too, which ends the wait for it. */
const logLine = z.discriminatedUnion("event", [
  z.object({
    event: z.literal("turn"),
    client_request_id: z.string(),
    follow_ups: z.number(),
    repairs: z.array(z.string()),
  }),
  z.object({ event: z.literal("request"), client_request_id: z.string() }),
]);

/**
 * What the Worker's log says of each turn, for those that ended in an error and so have no `harmony_edge` field.
 * It goes by the `x-request-id` that the doctor sent, since a request that timed out has no response to bear the Worker's.
 */
export class TurnLog {
  readonly #reports = new Map<string, SeenTurn["report"]>();
  readonly #arrivals = new EventEmitter().setMaxListeners(0);

  /** Takes a line of workerd's output, which may also be its own words. */
  add(text: string): void {
    const line = logLine.safeParse(parseJson(text)).data;
    if (!line) return;
    const report = line.event === "turn" ? { repairs: line.repairs, generations: line.follow_ups + 1 } : undefined;
    this.#reports.set(line.client_request_id, report);
    this.#arrivals.emit(line.client_request_id);
  }

  /** Undefined if the request ran no turn, or if its line does not come in time. */
  async reportOf(id: string, patienceMs = PATIENCE_MS): Promise<SeenTurn["report"]> {
    if (!this.#reports.has(id)) {
      await once(this.#arrivals, id, { signal: AbortSignal.timeout(patienceMs) }).catch(() => {});
    }
    return this.#reports.get(id);
  }
}
