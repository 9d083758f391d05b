import { TurnError } from "../turn/error.ts";
import type { OriginClient } from "./client.ts";
import type { ListedModel } from "./origin.ts";

const SKIP_MS = 15_000;
/** A busy origin is well, and still holds its conversations' caches. */
const SKIP_WHEN_BUSY_MS = 2000;

/** Orders failures, which the clock cannot: in a Worker it stands still between reads. */
let failuresSoFar = 0;

/** One origin of the pool, with what this isolate has seen of it. */
export class Member {
  readonly client: OriginClient;
  /** Its last good list. It is kept when the origin fails, so that its models stay known. */
  models: ListedModel[] | undefined;
  /** When a list was last asked for. */
  askedAt = Number.NEGATIVE_INFINITY;
  listError: TurnError | undefined;
  failure: { at: number; until: number; order: number; code: string } | undefined;
  readonly counts = { generations: 0, failures: 0 };

  constructor(client: OriginClient) {
    this.client = client;
  }

  get isSkipped(): boolean {
    return this.failure !== undefined && Date.now() < this.failure.until;
  }

  serves(model: string): boolean {
    return this.models?.some(({ id }) => id === model) ?? false;
  }

  /** Asks for its models again. Never rejects. */
  async refresh(): Promise<void> {
    this.askedAt = Date.now();
    try {
      this.models = await this.client.listModels();
      this.listError = undefined;
    } catch (thrown) {
      this.listError = TurnError.from(thrown);
      this.markFailed(this.listError);
    }
  }

  markFailed({ code }: TurnError): void {
    const at = Date.now();
    const until = at + (code === "rate_limit_exceeded" ? SKIP_WHEN_BUSY_MS : SKIP_MS);
    this.failure = { at, until, order: ++failuresSoFar, code };
    this.counts.failures++;
  }

  markWell(): void {
    this.failure = undefined;
  }
}
