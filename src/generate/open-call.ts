import { ArgumentStream } from "../schema/argument-stream.ts";
import { schemaOf } from "../schema/tool-schema.ts";
import type { MissingMembers } from "../turn/plan.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { Tool } from "../turn/turn.ts";
import { argumentsFault, type Fault } from "./fault.ts";
import { mendingFor } from "./review-call.ts";

/**
 * How far a call runs on after its fault before it is worth hanging up. A call that ends within this costs next to
 * nothing more, and leaves the model's own JSON at hand in case no follow-up does better.
 */
const GRACE_CHARACTERS = 64;
/**
 * A parser of tagged parameters sends a key in one piece, as in `, "remarks": `. If the tool has no such key, vLLM's then
 * sends nothing until the value is whole, so there is nothing to wait for.
 */
const WHOLE_KEY = /"[^"]{1,200}":\s?$/;

/** The start of a call's arguments that has passed every check, and how a grammar could go on from it. */
export interface GoodText {
  text: string;
  missing?: MissingMembers;
}

/** Checks the arguments of the call that the model is writing, as they arrive. */
export class OpenCall {
  readonly tool: Tool;
  /** The arguments as they were written. */
  written = "";
  /** As much of them as has been checked and mended. */
  checked = "";
  readonly #stream: ArgumentStream;
  /** The length of `written` from which a fault is worth hanging up for. */
  #stopAt: number | undefined;

  constructor(tool: Tool, policy: RescuePolicy) {
    this.tool = tool;
    this.#stream = new ArgumentStream(schemaOf(tool), mendingFor(tool, policy));
  }

  /** A fault that no ending could mend, once the call has run on well past it. */
  get fault(): Fault | undefined {
    const { fault } = this.#stream;
    if (!fault || this.written.length < (this.#stopAt ?? 0)) return undefined;
    return argumentsFault(this.tool.name, `break its schema at ${fault.problem}`);
  }

  /** Whether the check has come to a place that it could not pass. */
  get hasStopped(): boolean {
    return this.#stream.fault !== undefined || this.#stream.isUnreadable;
  }

  get good(): GoodText {
    return { text: this.checked, missing: this.#stream.remainder() };
  }

  /** Gives the further text that has passed. */
  push(text: string): string {
    const start = this.written.length;
    this.written += text;
    const passed = this.#stream.push(text);
    if (this.#stream.fault) this.#stopAt ??= WHOLE_KEY.test(text) ? start : start + GRACE_CHARACTERS;
    this.checked += passed;
    return passed;
  }
}
