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
export interface Target extends Pick<GenerationRequest, "id" | "traceparent" | "isInCall" | "makeRoom"> {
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

/** A budget is kept to the end of an event. Below this many tokens, an event of 16 would pass it by too much. */
const SMALL_BUDGET = 1024;

/** Lets the origin send several tokens in each event, unless the turn has to be followed token by token. */
export function intervalFor({
  reasoningBudget = SMALL_BUDGET,
  isStreamed = false,
}: Turn): GenerationRequest["interval"] {
  return reasoningBudget < SMALL_BUDGET ? undefined : { isStreamed };
}
