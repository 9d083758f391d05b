import { DurableObject } from "cloudflare:workers";
import { type Operation, Records } from "./records.ts";
import { Sqlite } from "./sqlite.ts";

/** The Durable Object that holds one owner's records, in SQLite. */
export class Memory extends DurableObject<unknown> {
  readonly #sqlite = new Sqlite(this.ctx.storage);
  readonly #records = new Records(this.#sqlite);

  run(operation: Operation, args: unknown[]): Promise<unknown> {
    return Reflect.apply(this.#records[operation], this.#records, args);
  }

  override alarm(): Promise<void> {
    return this.#sqlite.sweep(async (ids) => void (await this.run("delete", [ids])));
  }
}
