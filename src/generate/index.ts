import { ChatDialect } from "../dialects/chat/index.ts";
import { HarmonyDialect } from "../dialects/harmony/index.ts";
import type { Timeouts } from "../origin/origin.ts";
import type { Pool, WaitUntil } from "../origin/pool.ts";
import { conversationKey } from "../origin/route.ts";
import { checkTurn } from "../turn/check-turn.ts";
import type { TurnStream } from "../turn/events.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { Turn } from "../turn/turn.ts";
import { type RunSetup, TurnRun } from "./turn-run.ts";

const DIALECTS = { harmony: HarmonyDialect, chat: ChatDialect };

export interface GenerateOptions {
  pool: Pool;
  rescues: RescuePolicy;
  timeouts: Timeouts;
  /** Stops the turn, which then throws the signal's reason: a `TurnError`. */
  signal: AbortSignal;
  waitUntil: WaitUntil;
  /** The client's `traceparent` header, if it is well formed. No other header of a client's reaches an origin. */
  traceparent?: string;
}

/** A turn that, once it is given a sink, runs to its `finish` event or throws a `TurnError`. */
export function generate(turn: Turn, options: GenerateOptions): TurnStream {
  return async (sink) => {
    const { reasoningBudget, ...setup } = await prepare(turn, options);
    await new TurnRun({ ...turn, reasoningBudget }, setup, sink).run();
  };
}

/** The length of a turn's prompt, by the origin's tokenizer if it offers one, and else by estimate. */
export async function countTokens(turn: Turn, options: GenerateOptions): Promise<number> {
  const { dialect, route } = await prepare(turn, options);
  return dialect.countTokens(route.best().client);
}

async function prepare(turn: Turn, options: GenerateOptions): Promise<RunSetup & Pick<Turn, "reasoningBudget">> {
  const { pool, signal, waitUntil } = options;
  checkTurn(turn);
  const model = await pool.resolve(turn.model, waitUntil);
  return {
    ...options,
    dialect: new DIALECTS[model.dialect](turn, model, signal),
    route: pool.routeFor(model, conversationKey(turn)),
    reasoningBudget: turn.reasoningBudget ?? model.reasoningBudget,
  };
}
