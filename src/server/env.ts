import type { Context } from "hono";
import type { ReasoningTokens } from "../api/reasoning-token.ts";
import type { Config } from "../config/index.ts";
import type { Settings } from "../config/settings.ts";
import type { Pool } from "../origin/pool.ts";
import type { Tally } from "../traffic/tally.ts";
import type { Exchange } from "./exchange.ts";

/** The Worker's settings and bindings. */
export interface Env extends Settings {
  /** The `Memory` Durable Object. Without it, nothing is stored. */
  MEMORY?: DurableObjectNamespace;
  /** Under `serve` with `STORAGE_URL`: the process that reaches the shared store, in place of `MEMORY`. */
  STORE?: Fetcher;
  /** Cloudflare's rate-limit binding. With it, each key is limited on its own. */
  RATE_LIMITER?: RateLimit;
}

/** What `serve` adds to each request, and Cloudflare has no need of. */
export interface ServeHost {
  /** The client's address and port. */
  peer: string;
  /** It listens on loopback, and no setting says who may use it. So this machine's own programs need no key. */
  isOpenToLocal: boolean;
  /** Its origin is the scripted demo. */
  isDemo: boolean;
  /** It is finishing its open replies, and takes no new ones. */
  isDraining: boolean;
  /** Lets the server stop an exchange, when its client has left or the time to drain is up. */
  watch(exchange: Exchange): void;
}

/** What an isolate works out once from its settings. */
export interface Deployment {
  config: Config;
  pool: Pool;
  keys: KnownKey[];
  tally: Tally;
}

export interface KnownKey {
  digest: ArrayBuffer;
  client: Client;
}

export interface Client {
  /** What the log calls the client's key. */
  label: string;
  /** The SHA-256 of the key, in hex. Stored records are scoped by it. */
  owner: string;
  isOperator: boolean;
  tokens: ReasoningTokens;
}

export interface AppEnv {
  Bindings: Env & { SERVE_HOST?: ServeHost };
  Variables: { requestId: string; exchange: Exchange; deployment: Deployment; client: Client };
}

export type AppContext = Context<AppEnv>;
