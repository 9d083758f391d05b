import { newId } from "../turn/id.ts";
import type { Outbox } from "./outbox.ts";
import type { CheckedCall } from "./review-call.ts";

/** Sends one call to the client: whole, or a part at a time. Nothing that it has sent can be taken back. */
export class CallSender {
  /** The arguments that have gone out. */
  sent = "";
  readonly #id = newId("call_");
  readonly #outbox: Outbox;

  constructor(name: string, outbox: Outbox) {
    this.#outbox = outbox;
    outbox.openCall(this.#id, name);
  }

  send(text: string): void {
    if (!text) return;
    this.sent += text;
    this.#outbox.writeCall(text);
  }

  /** Whether a whole call goes on from what has been sent. */
  fits(call: CheckedCall): boolean {
    return call.arguments.startsWith(this.sent);
  }

  close({ name, arguments: json, repairs }: CheckedCall): void {
    this.send(json.slice(this.sent.length));
    for (const repair of repairs) this.#outbox.repair(repair);
    this.#outbox.closeCall({ id: this.#id, name, arguments: json });
  }
}
