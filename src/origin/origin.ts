import type { Amendment } from "../families/index.ts";
import type { RequestedEffort } from "../turn/effort.ts";
import type { RescueName } from "../turn/repairs.ts";
import type { Sampling } from "../turn/turn.ts";

/** One server, as the operator described it. */
export interface Origin {
  /** What logs and clients see in place of its address. */
  name: string;
  /** Its root, with no `/v1` and no trailing slash. */
  url: string;
  headers: Record<string, string>;
  /** The service or VPC binding through which it is reached. */
  binding?: string;
  /** Its share of the traffic, against the other origins' weights. The default is 1. */
  weight?: number;
  /** The models that it serves. Without this, they are those that it lists. */
  models?: string[];
  /** False if it must not be asked to send several tokens in each event. */
  allowsInterval?: boolean;
}

export interface Timeouts {
  firstEventMs: number;
  stallMs: number;
  /** The limits that the operator has not set. Past one of these, an origin is waited for as long as it is alive. */
  isDefault?: { firstEvent: boolean; stall: boolean };
}

/** An entry of `MODELS`. docs/settings.md explains each field. */
export interface ModelSetting {
  /** The model that the entry's name stands for. */
  model?: string;
  /** The name of a built-in format, or a description. */
  format?: string | Amendment;
  route?: "chat" | "raw";
  opensThink?: boolean;
  textOnly?: boolean;
  /** Tokens, or a share of the client's limit. */
  reasoningBudget?: number | { share: number };
  /** True streams long calls by default. `eager` streams them when Anthropic's eager flags ask. */
  toolStream?: boolean | "eager";
  /** This and the next two are defaults, for a request that names none. */
  effort?: RequestedEffort;
  thinking?: boolean;
  sampling?: Sampling;
  /** Whether to use a template's switch for keeping past thoughts. Unset, it is used in requests with tools. */
  keepThoughts?: boolean;
  /** A cap on the output. */
  maxTokens?: number;
  repairs?: boolean;
  /** The share of its conversations that are observed, and not mended. */
  observe?: number;
  rescuesOff?: RescueName[];
}

/** An entry of an origin's `/v1/models`. */
export interface ListedModel {
  id: string;
  root?: string;
  /** For a LoRA: the checkpoint and the name of the model that it adapts. */
  base?: string[];
  contextLength?: number;
}
