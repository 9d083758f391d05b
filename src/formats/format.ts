import type { OwnPrompt } from "./own-prompt.ts";
import type { BegunCall, CallSyntax, WriteOptions } from "./syntax/syntax.ts";
import type { TemplateRules } from "./template-rules.ts";

export interface ThinkMarkers {
  open: string;
  close: string;
  /** A shorter form of `open` that the model also writes. */
  alsoOpens?: string;
  /** The white space that the template prints after each marker. */
  afterOpen: string;
  afterClose: string;
  /** Whether the prompt usually ends inside the reasoning. It counts when the origin cannot be asked. */
  isOpenedByTemplate?: boolean;
}

/** How one family of models writes its replies, and what its chat template takes. */
export interface Format {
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
  template: TemplateRules;
  /** Set where the proxy renders the prompt itself, in place of the template. */
  ownPrompt?: OwnPrompt;
  think?: ThinkMarkers;
  /** Only where an answer has markers of its own. `alsoCloses` may follow it, or the calls. */
  answer?: { open: string; close: string; alsoCloses?: string };
  /**
   * By engine: the releases whose parser gave the same turns with 2 to 16 tokens in an event, in `check:vllm`. Others
   * may lose arguments (vllm#31501), so only these are asked to gather on the chat route. A relative does not inherit it.
   */
  intervalSafeOn?: Record<string, readonly string[]>;
  /** Markers that a server drops unless it is asked to keep them. */
  specialTokens: readonly string[];
  stopTokens: readonly string[];
  /** The markers of its turns and roles, or how they begin. In a client's text they are kept from becoming tokens. */
  turnMarkers: readonly string[];
  /** It ends its turn at a call. So where it wrote on after one, it was taking that call back. */
  makesOneCall?: boolean;
  /** It now and then puts a few characters of filler into an argument. */
  decaysInArguments?: boolean;
  /** Its control tokens that have no bar in them, as `<|im_end|>` has, and are not among its markers. */
  controlTokens?: RegExp;
  /** The ways in which it writes calls, the usual one first. */
  calls: readonly CallSyntax[];
  /** Prints calls as the model writes them. Only the last can be open, and the text then ends inside it. */
  writeCalls?(calls: BegunCall[], options: WriteOptions): string;
}

/** A format's `calls` and `writeCalls`: it reads all of these, and writes the first. */
export function calling(usual: CallSyntax, ...others: CallSyntax[]): Pick<Format, "calls" | "writeCalls"> {
  return { calls: [usual, ...others], writeCalls: usual.write };
}

/** `<think>` with a line break after it, and a blank line after `</think>`. */
export const THINK: ThinkMarkers = { open: "<think>", close: "</think>", afterOpen: "\n", afterClose: "\n\n" };

/** `<think>` with no white space around it. */
export const TIGHT_THINK: ThinkMarkers = { ...THINK, afterOpen: "", afterClose: "" };

export function openedByTemplate(think: ThinkMarkers): ThinkMarkers {
  return { ...think, isOpenedByTemplate: true };
}

/** A thinking switch of one or more template variables that are true or false. */
export function switchNamed(...names: string[]): NonNullable<TemplateRules["thinkingSwitch"]> {
  const setTo = (value: boolean): Record<string, boolean> => Object.fromEntries(names.map((name) => [name, value]));
  return { off: setTo(false), on: setTo(true) };
}
