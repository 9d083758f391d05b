import type { Tool } from "../turn/turn.ts";
import type { Fault } from "./fault.ts";
import type { GoodText } from "./open-call.ts";
import type { CheckedCall } from "./review-call.ts";

/** A call that can go to the client, or all of which has. */
export interface Valid {
  is: "valid" | "sent";
  call: CheckedCall;
}

/** A call that is not valid yet. One that is `streaming` has gone out in part, so it can only be finished. */
export interface Faulty {
  is: "faulty" | "streaming";
  fault: Fault;
  /** The model's own JSON, which the client may get if nothing better comes. */
  fallback?: CheckedCall;
  /** The arguments as they stood when the proxy hung up on them, from which the model can finish them. */
  stoppedAt?: string;
  good?: GoodText;
}

/** What showed when the model first wrote a call, and tells whether it meant it. */
export interface FirstWriting {
  /** The model wrote its header and no more. */
  isEmpty?: boolean;
  /** A server's parser reported it with none of the arguments that it needs, as some do when a call is only mentioned. */
  mayBeMention?: boolean;
  /** The model ends its turn at a call that it means, so it takes this one back by writing it again. */
  isRetractable?: boolean;
  /** It had a fault or needed a repair. */
  isBotched?: boolean;
}

/** One of a turn's calls. A call that is asked for again keeps its id, and its place among the others. */
export interface CallState {
  id: number;
  tool: Tool | undefined;
  first: FirstWriting;
  standing: Valid | Faulty;
}

export function validOf({ standing }: CallState): CheckedCall | undefined {
  return "call" in standing ? standing.call : undefined;
}

export function faultyOf(state: CallState | undefined): Faulty | undefined {
  return state && "fault" in state.standing ? state.standing : undefined;
}

/** Whether the client has any of the call. It is then never dropped, and never written anew. */
export function hasGoneOut({ standing }: CallState): boolean {
  return standing.is === "streaming" || standing.is === "sent";
}
