// The lines that the Worker writes and that the Traffic page and `serve` count. docs/operations.md explains their fields.

import type { ErrorCode, TurnError, Why } from "../turn/error.ts";
import type { Usage } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";

export interface RequestLabels {
  request_id?: string;
  client_request_id?: string;
  /** The key's label, never the key. */
  key?: string;
  route: string;
}

export interface OriginFailureNote extends Why {
  origin: string;
  code: ErrorCode;
}

interface Outcome {
  outcome: string;
  /** Only for an error. */
  cause?: Why;
  /** As the origin lists it, so a client cannot make one up. */
  model?: string;
  origin?: string;
  /** Each time that an origin failed, whether or not another then served. */
  origin_failures?: OriginFailureNote[];
  generation_ids?: string[];
  tokens?: Usage;
}

/** What a turn's line says, beside whose request it was. */
export interface TurnFacts extends Outcome {
  mode: "mended" | "observed";
  requested_model?: string;
  origin_route?: "chat" | "raw";
  /** The origin of each generation. */
  origins: string[];
  first_token_ms?: number;
  duration_ms: number;
  wasted_tokens?: number;
  repairs: RepairName[];
  /** Of an observed turn: what the proxy would have done about it, and the error that it would have answered with. */
  would_repair?: RepairName[];
  would_fail?: ErrorCode;
  follow_ups: number;
  /** Its trace is kept. */
  captured?: true;
  stack?: string[];
}

export interface TurnLine extends RequestLabels, TurnFacts {
  event: "turn";
}

export interface RequestLine extends RequestLabels, Outcome {
  event: "request";
  method: string;
  status: number;
  duration_ms?: number;
}

export function failureOf(origin: string, { code, why }: TurnError): OriginFailureNote {
  return { origin, code, ...why };
}

/** What a line shows of an error's cause. */
export function causeOf(error: TurnError | undefined): Why | undefined {
  return Object.values(error?.why ?? {}).some(Boolean) ? error?.why : undefined;
}

/** Where an unexpected error was thrown. Its message is left out, since that may quote a prompt. */
export function stackOf({ cause }: TurnError): string[] | undefined {
  if (!(cause instanceof Error)) return undefined;
  const frames = (cause.stack ?? "").replace(cause.message, "").split("\n").slice(0, 8);
  return frames.map((frame) => frame.trim());
}
