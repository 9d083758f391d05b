import type { Context } from "hono";
import type { Config } from "../config/index.ts";
import type { Settings } from "../config/names.ts";
import type { Pool } from "../origin/pool.ts";

/** The Worker's settings and bindings. */
export interface Env extends Settings {
  /** The `Memory` Durable Object. Without it, nothing is stored. */
  MEMORY?: DurableObjectNamespace;
  /** Cloudflare's rate-limit binding. With it, each key is limited on its own. */
  RATE_LIMITER?: RateLimit;
}

/** What an isolate works out once from its settings. */
export interface Site {
  config: Config;
  pool: Pool;
  keys: KnownKey[];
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
}

export interface AppEnv {
  Bindings: Env;
  Variables: { requestId: string; site: Site; client: Client };
}

export type AppContext = Context<AppEnv>;
