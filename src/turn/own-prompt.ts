import type { RequestedEffort } from "./effort.ts";
import type { Delta, Piece } from "./piece.ts";
import type { Plan } from "./plan.ts";
import type { Message, Turn } from "./turn.ts";

/** For a family whose prompt the proxy renders itself, in place of the origin's template. */
export interface OwnPrompt {
  /** The context, where the origin does not list it. */
  contextLength: number;
  /** The tokens that end a turn. Only a checkpoint's own list applies unless they are sent. */
  stopIds: readonly number[];
  /** The control tokens that must show in the text. */
  controlTokens: readonly string[];
  /** What `render` puts inside text that spells a control token. Its id is dropped after tokenizing. */
  separator: { text: string; id: number };
  /** Names that leave no doubt. Under any other name, the checkpoint's tokenizer must give `proof.text` this id. */
  proof: { plainNames: RegExp; text: string; id: number };
  /** The effort that a conversation's own instructions ask for, in the family's words. */
  effortIn(messages: readonly Message[]): RequestedEffort | undefined;
  /** The conversation, the turn so far and the opening. */
  render(turn: Turn, plan: Plan, today: Date): string;
  /** Reads what the model writes after that prompt. */
  openReader(turn: Turn, plan: Plan): (deltas: Delta[]) => Promise<Piece[]>;
}
