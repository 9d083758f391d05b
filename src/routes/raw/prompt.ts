import type { RawCompletion } from "../../engines/engine.ts";
import type { TurnMessage } from "../../turn/plan.ts";
import type { PreparedRequest, ReadDeltas } from "../route.ts";
import type { Limit } from "./token-budget.ts";

/** A prompt for the raw route, and how to read what the model writes after it. */
export interface RawPrompt {
  completion: Pick<RawCompletion, "prompt" | "stopIds" | "specialTokens">;
  /** Whether the proxy rendered it itself. */
  isOwn: boolean;
  hasEscapes: boolean;
  limit: Limit;
  trace: PreparedRequest["trace"];
  /** The message that the prompt ends in. */
  within: TurnMessage | undefined;
  /** It must not close over the prompt, which it would keep in memory for as long as the reply streams. */
  openReader(): ReadDeltas;
}
