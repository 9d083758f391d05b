import { conversationKey } from "../origin/affinity.ts";
import type { Timeouts } from "../origin/origin.ts";
import type { Pool, WaitUntil } from "../origin/pool.ts";
import type { ProfileSource } from "../profile/profile.ts";
import { findLoops, NO_LOOPS } from "../prompt/loops.ts";
import { keepsThoughts } from "../prompt/past-thoughts.ts";
import { Routes } from "../routes/index.ts";
import { checkTurn } from "../turn/check-turn.ts";
import type { TurnStream } from "../turn/events.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { Turn } from "../turn/turn.ts";
import { policyFor, withDefaults } from "./model-settings.ts";
import { type RunSetup, TurnRun } from "./turn-run.ts";

export interface GenerateOptions {
  pool: Pool;
  profiles: ProfileSource;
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
  return async (sink) => new TurnRun(await setUp(turn, options), sink).run();
}

/** The length of a turn's prompt, by the origin's tokenizer if it offers one, and else by estimate. */
export async function countTokens(turn: Turn, options: GenerateOptions): Promise<number> {
  const { routes, candidates } = await setUp(turn, options);
  return routes.countTokens(candidates.best());
}

/** Whether the turn's prompt will show the thoughts of earlier questions, at the origin that it is likely to go to. */
export async function showsPastThoughts(turn: Turn, { pool, profiles, waitUntil }: GenerateOptions): Promise<boolean> {
  checkTurn(turn);
  const model = await pool.resolve(turn.model, waitUntil);
  const member = pool.candidatesFor(model, conversationKey(turn)).best();
  const profile = await profiles.profileOf(member, model);
  return keepsThoughts(turn, { profile, engine: member.engine, setting: model.setting });
}

async function setUp(requested: Turn, options: GenerateOptions): Promise<RunSetup> {
  const { pool, profiles, rescues, timeouts, signal, waitUntil, traceparent } = options;
  checkTurn(requested);
  const model = await pool.resolve(requested.model, waitUntil);
  const turn = withDefaults(requested, model);
  const policy = policyFor(turn, model.setting, rescues);
  const loops = policy.off.has("repeated_turns") ? NO_LOOPS : findLoops(turn.messages, policy.repeatedTurns);
  return {
    turn,
    model,
    loops,
    routes: new Routes({ turn, model, signal, profiles, loops }),
    candidates: pool.candidatesFor(model, conversationKey(turn)),
    policy,
    timeouts,
    signal,
    traceparent,
  };
}
