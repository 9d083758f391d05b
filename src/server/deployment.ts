import { readConfig } from "../config/index.ts";
import { SETTING_NAMES, wrongSetting } from "../config/settings.ts";
import { type Fetch, OriginClient } from "../origin/client.ts";
import type { Origin } from "../origin/origin.ts";
import { Pool } from "../origin/pool.ts";
import { Tally } from "../traffic/tally.ts";
import { knownKey } from "./auth.ts";
import type { Deployment, Env } from "./env.ts";

/** By the settings' values, since a Worker that mounts the app may build a new `env` for each request. */
const deployments = new Map<string, Deployment>();
const MAX_DEPLOYMENTS = 16;

/** The settings, read once, and the pool that remembers how each origin has fared. */
export async function deploymentFor(env: Env): Promise<Deployment> {
  const key = JSON.stringify(SETTING_NAMES.map((name) => env[name]));
  const known = deployments.get(key);
  if (known) return known;
  const config = readConfig(env);
  if (config.storage?.shared && !env.STORE) {
    throw wrongSetting(
      "STORAGE_URL",
      "is for `serve`. On Cloudflare every instance already shares the Durable Object.",
    );
  }
  const clients = config.origins.map((origin) => new OriginClient(origin, fetchFor(origin, env)));
  const keys = await Promise.all([
    ...config.operatorKeys.map((key) => knownKey(key, true)),
    ...config.keys.map((key) => knownKey(key, false)),
  ]);
  const deployment = deployments.get(key) ?? {
    config,
    keys,
    pool: new Pool(clients, config.models),
    tally: new Tally(),
  };
  if (deployments.size >= MAX_DEPLOYMENTS) deployments.clear();
  deployments.set(key, deployment);
  return deployment;
}

function fetchFor({ binding }: Origin, env: Env): Fetch {
  if (!binding) return (url, init) => fetch(url, init);
  const service = (env as Record<string, Fetcher | undefined>)[binding];
  if (typeof service?.fetch === "function") return (url, init) => service.fetch(url, init);
  throw wrongSetting(
    "ORIGINS",
    `names the binding ${binding}, but the Worker has no service or VPC binding of that name.`,
  );
}
