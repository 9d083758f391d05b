// What is done once a request has ended: its line in the log, its share of the totals, and its capture.

import type { Accounted, ServedTurn } from "../traffic/accounted.ts";
import { accounted } from "../traffic/accounted.ts";
import { keepCapture } from "../traffic/capture.ts";
import type { Tally } from "../traffic/tally.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Turn } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { logRequest, logTurn } from "./log.ts";
import { COST } from "./reservation.ts";
import { captureStore, trafficStore } from "./stores.ts";

/** Whether a turn is to be traced, so that it can be captured. Its trace takes memory, but never the last there is. */
export function mayCapture(c: AppContext, { store }: Pick<Turn, "store">): boolean {
  const { captureSeconds, memoryBudget } = c.get("deployment").config;
  if (!store || !captureSeconds || !captureStore(c)) return false;
  const { reservation, bodyBytes } = c.get("exchange");
  return reservation.addSpare(bodyBytes * COST.textByte, memoryBudget);
}

/**
 * Passes a turn on, and reports it when it has ended.
 *
 * @param conversation Absent for a turn that is no part of the traffic, such as the inspector's.
 */
export function reported(
  c: AppContext,
  turn: Pick<Turn, "model" | "trace">,
  conversation: number | undefined,
  serve: () => ServedTurn | Promise<ServedTurn>,
): TurnStream {
  const exchange = c.get("exchange");
  exchange.hasTurn = true;
  async function report({ facts, capture }: Accounted): Promise<void> {
    const line = logTurn(c, facts);
    if (conversation !== undefined) count(c, (tally) => tally.addTurn(line, conversation, Date.now()));
    if (capture) await keepCapture(captureStore(c), line, capture);
  }
  return accounted(turn, serve, (account) => exchange.extend(account.then(report)));
}

/** Reports a request that ran no turn. Strangers' requests are not listed, or they could crowd the others out. */
export function reportRequest(c: AppContext): void {
  const line = logRequest(c, c.res.status, c.get("exchange").refusal);
  const isFailure = line.key !== undefined && line.method === "POST" && !["ok", "client_left"].includes(line.outcome);
  if (isFailure && !line.route.includes("/inspector/")) count(c, (tally) => tally.addFailure(line, Date.now()));
}

function count(c: AppContext, add: (tally: Tally) => void): void {
  const ledger = trafficStore(c);
  if (!ledger) return;
  const { tally } = c.get("deployment");
  add(tally);
  c.executionCtx.waitUntil(tally.store(ledger));
}
