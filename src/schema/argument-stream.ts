import { readObject } from "../json/read-object.ts";
import type { Reading } from "../text/input.ts";
import { Input } from "../text/input.ts";
import type { MissingMembers } from "../turn/plan.ts";
import type { JsonObject } from "../turn/turn.ts";
import { ArgumentMender, type ArgumentRepair, type MendOptions } from "./argument-mender.ts";
import { normalize } from "./normalize.ts";
import { remainderOf } from "./remainder.ts";
import { declaresMember } from "./value-types.ts";

export type { ArgumentRepair, MendOptions };

/** The keys under which models wrap their arguments by mistake, as in `{"arguments": {"city": "Oslo"}}`. */
export const WRAPPER_KEYS: ReadonlySet<string> = new Set(["arguments", "parameters", "args", "input"]);

/**
 * Checks and mends a call's arguments as they arrive, in linear time and with the same result at any split. It finds
 * most faults early and never raises a false alarm, but only `checkSchema` on the whole text can say that there is none.
 */
export class ArgumentStream {
  /** The first key or value that no ending could mend, short of writing the same key again. */
  fault: { problem: string } | undefined;
  /** The text is not plain JSON, is wrapped, or repeats a key. It may still prove good at its end, so this is no fault. */
  isUnreadable = false;
  readonly #schema: JsonObject;
  readonly #mender: ArgumentMender;
  readonly #input = new Input();
  readonly #reading: Reading<boolean>;
  /** How things stood at the fault, or where the text became unreadable. */
  #stop: { output: string; remainder: MissingMembers | undefined } | undefined;

  constructor(schema: JsonObject | undefined, options: MendOptions) {
    this.#schema = normalize(schema ?? {});
    this.#mender = new ArgumentMender(this.#schema, options, {
      fault: (problem) => this.#stopAt({ problem }),
      unreadable: () => this.#stopAt(undefined),
      firstKey: (key) => {
        if (WRAPPER_KEYS.has(key) && !declaresMember(schema, key)) this.#stopAt(undefined);
      },
    });
    this.#reading = readObject(this.#input, this.#mender);
  }

  /**
   * Gives the further text that is checked, mended and compact, and that no later input takes back. A long string
   * passes as it comes, unless it must be one of a list or may be converted. All else waits until it is whole, with
   * the comma and key before it. The last `}` is never given, and nothing is once the stream has stopped.
   */
  push(text: string): string {
    return this.#stop ? "" : this.#read(text);
  }

  /** How a grammar can go on from all the text given so far, if that ends between members or elements. */
  remainder(): MissingMembers | undefined {
    if (this.#stop) return this.#stop.remainder;
    return this.#mender.isBetweenMembers ? remainderOf(this.#mender.cursor.container, this.#schema) : undefined;
  }

  #read(text: string): string {
    this.#mender.output = "";
    this.#input.push(text);
    this.#reading.next();
    return (this.#stop ?? this.#mender).output;
  }

  #stopAt(fault: { problem: string } | undefined): void {
    if (this.#stop) return;
    this.#stop = { output: this.#mender.output, remainder: this.remainder() };
    this.fault = fault;
    this.isUnreadable = !fault;
  }
}

/**
 * The same mending on whole arguments: text that an `ArgumentStream` gave is always a prefix of the result. What cannot
 * be mended stays as it was written, and text that is not a JSON object comes back unchanged.
 */
export function mendArguments(
  json: string,
  schema: JsonObject | undefined,
  options: MendOptions,
): { json: string; repairs: ArgumentRepair[] } {
  const mender = new ArgumentMender(schema ?? {}, options);
  const isObject = Input.read(json, (input) => readObject(input, mender));
  return isObject ? { json: `${mender.output}}`, repairs: [...mender.repairs] } : { json, repairs: [] };
}
