import type { OwnPrompt } from "../turn/own-prompt.ts";
import type { Description } from "./description.ts";

/** A description, with the ways to recognize its models and what is known of them in use. */
export interface Format extends Description {
  /** What `format` in `MODELS` takes. */
  name: string;
  /** The name of the plainest format whose template prints calls as this one's does. Relatives share it. */
  family: string;
  /** The models that it covers. */
  title: string;
  /** Matches the name of one of its checkpoints. */
  checkpoints?: RegExp;
  /** Matches what its template prints for a past call. */
  signature?: RegExp;
  /** Set where the proxy renders the prompt itself, in place of the template. */
  ownPrompt?: OwnPrompt;
  /** It ends its turn at a call. So where it wrote on after one, it was taking that call back. */
  makesOneCall?: boolean;
  /** It now and then puts a few characters of filler into an argument. */
  decaysInArguments?: boolean;
  /** Its control tokens that have no bar in them, as `<|im_end|>` has, and are not among its markers. */
  controlTokens?: RegExp;
}
