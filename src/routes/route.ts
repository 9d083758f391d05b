import type { Model } from "../origin/find-model.ts";
import type { Generation, GenerationRequest } from "../origin/generation.ts";
import type { PoolMember } from "../origin/member.ts";
import type { ProfileSource } from "../profile/profile.ts";
import type { Loops } from "../prompt/loops.ts";
import type { GenerationEvent } from "../turn/events.ts";
import type { ChatDelta, Piece } from "../turn/piece.ts";
import type { FollowOn } from "../turn/plan.ts";
import type { Turn } from "../turn/turn.ts";

/** What holds for all of a turn's requests. */
export interface TurnContext {
  turn: Turn;
  model: Model;
  signal: AbortSignal;
  profiles: ProfileSource;
  loops: Loops;
}

/** The origin that one generation goes to, and how the request is labelled and watched. */
export interface Target extends Pick<GenerationRequest, "id" | "traceparent" | "isInCall" | "makeRoom" | "onWithheld"> {
  member: PoolMember;
}

/** Turns the events of one read into pieces. */
export type ReadDeltas = (deltas: ChatDelta[]) => Piece[] | Promise<Piece[]>;

/**
 * A generation that is ready to be sent, and the means to read its reply. It lives as long as the reply streams, so
 * nothing in it may hold the prompt.
 */
export interface PreparedRequest extends FollowOn {
  route: "chat" | "raw";
  generation: Generation;
  hasGrammar: boolean;
  /** Later prompts will show this turn's thought even after it has answered. */
  keepsThoughts?: boolean;
  /** Where the answer opens, it would be worth hanging up and asking for it under a grammar. */
  wantsAnswerGrammar: boolean;
  /** The prompt as a person would want to see it. Only in a trace. */
  trace?: Pick<GenerationEvent, "prompt" | "appendedAt">;
  /** Whether the model was asked for only a part of a call, so that its stopping does not end the call. */
  isPartial?: boolean;
  /** The prompt has text that was kept from being a control token, by an escape that the model may copy. */
  hasEscapes: boolean;
  /** Called when the first chunks come, so that the request does not wait for a parser to be made. */
  openReader(): ReadDeltas;
}

const MAX_INTERVAL = 64;
/** The proxy finds a stop string itself, and the rest of that event was generated for nothing. */
const MAX_INTERVAL_WITH_STOPS = 16;
/** A budget is kept to the end of an event, which may pass it by this share. */
const BUDGET_SLACK = 1 / 64;

/** Lets the origin send several tokens in each event, as far as the turn need not be followed token by token. */
export function intervalFor(
  { reasoningBudget = Number.POSITIVE_INFINITY, isStreamed = false, stop }: Turn,
  most = MAX_INTERVAL,
): GenerationRequest["interval"] {
  const limits = [stop.length ? MAX_INTERVAL_WITH_STOPS : MAX_INTERVAL, Math.floor(reasoningBudget * BUDGET_SLACK)];
  return { isStreamed, most: Math.min(most, ...limits) };
}
