import type { RawCall } from "../../repair/read-call.ts";
import { isObject } from "../../turn/turn.ts";

/** Joins the `tool_calls` deltas that an origin's own parser sends. */
export class ParsedCalls {
  readonly calls: RawCall[] = [];
  readonly #byIndex = new Map<unknown, RawCall & { id: unknown; text: string }>();

  /** Takes one event's deltas, and gives their text. */
  push(deltas: unknown[]): string {
    let written = "";
    for (const { index, id, function: part } of deltas.filter(isObject)) {
      const { name, arguments: given } = isObject(part) ? part : { name: undefined, arguments: undefined };
      const call = this.#callFor(index, id, Boolean(name));
      const text = typeof given === "string" ? given : (JSON.stringify(given ?? undefined) ?? "");
      // Some servers repeat the name in every delta, and others send it in parts.
      const namePart = typeof name === "string" && name !== call.name ? name : "";
      call.name += namePart;
      call.text += text;
      written += namePart + text;
    }
    return written;
  }

  /** Some servers give every call the same index, or none. A new id with a name then tells them apart. */
  #callFor(index: unknown, id: unknown, hasName: boolean): RawCall & { text: string } {
    const known = this.#byIndex.get(index);
    const isAnother = hasName && known?.text && (id ? id !== known.id : index === undefined);
    if (known && !isAnother) return known;
    // vLLM can label a call complete when the limit cut it, so these never count as seen to end.
    const call = { id, name: "", text: "", isEnded: false };
    this.#byIndex.set(index, call);
    this.calls.push(call);
    return call;
  }
}
