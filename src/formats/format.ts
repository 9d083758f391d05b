import type { TemplateRules } from "./template-rules.ts";

/** A call, or the start of one. `arguments` is JSON text: any prefix of an object while the call is open. */
export interface BegunCall {
  name?: string;
  arguments: string;
  isOpen: boolean;
}

/** How one family of models writes its replies, and what its chat template takes. */
export interface Format {
  /** What `format` in `MODELS` takes. */
  name: string;
  /** The models that it covers. */
  title: string;
  template: TemplateRules;
  think?: { open: string; close: string; afterOpen: string; afterClose: string; isOpenedByTemplate?: boolean };
  /** Only where an answer has markers of its own. */
  answer?: { open: string; close: string };
  /** Markers that a server drops unless it is asked to keep them. */
  specialTokens: readonly string[];
  stopTokens: readonly string[];
  /** Prints calls as the model writes them. */
  writeCalls?(calls: BegunCall[], options: { firstIndex: number; isFinished: boolean }): string;
}
