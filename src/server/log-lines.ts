// The lines that the Worker writes and that `serve` counts. docs/operations.md explains their fields.
import type { Usage } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";

export interface RequestLabels {
  request_id?: string;
  client_request_id?: string;
  /** The key's label, never the key. */
  key?: string;
  route: string;
}

interface Line extends RequestLabels {
  outcome: string;
  /** As the origin lists it, so a client cannot make one up. */
  model?: string;
  origin?: string;
  generation_ids?: string[];
  tokens?: Usage;
}

export interface TurnLine extends Line {
  event: "turn";
  requested_model?: string;
  origin_route?: "chat" | "raw";
  first_token_ms?: number;
  duration_ms: number;
  wasted_tokens?: number;
  repairs: RepairName[];
  follow_ups: number;
  stack?: string[];
}

export interface RequestLine extends Line {
  event: "request";
  method: string;
  status: number;
  duration_ms?: number;
}
