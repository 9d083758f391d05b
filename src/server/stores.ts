// Whose records a request may reach. A client's owner is the digest of its key, so none of the other names can be one.

import type { Memory } from "../memory/memory.ts";
import type { Ledger } from "../memory/open-store.ts";
import { openStore } from "../memory/open-store.ts";
import { reachObject, reachService } from "../memory/reach.ts";
import { PROFILE_TTL_SECONDS } from "../profile/profiles.ts";
import { TOTALS_TTL_SECONDS } from "../traffic/tally.ts";
import type { Store } from "../turn/store.ts";
import type { AppContext } from "./env.ts";
import { logStorageFailure } from "./log.ts";
import { COST } from "./reservation.ts";

type Opened = (Store & Ledger) | undefined;

export function clientStore(c: AppContext): Opened {
  const { memoryBudget, storage } = c.get("deployment").config;
  const reserve = (bytes: number): void => c.get("exchange").reservation.add(bytes * COST.textByte, memoryBudget);
  return storeFor(c, c.get("client").owner, storage?.ttlSeconds ?? 0, reserve);
}

export function profileStore(c: AppContext): Opened {
  return storeFor(c, "profiles", PROFILE_TTL_SECONDS);
}

/** The demo's turns are kept apart, so that they never show among a real server's. */
export function trafficStore(c: AppContext): Opened {
  return storeFor(c, c.env.SERVE_HOST?.isDemo ? "demo-traffic" : "traffic", TOTALS_TTL_SECONDS);
}

export function captureStore(c: AppContext, ttlSeconds = c.get("deployment").config.captureSeconds): Opened {
  return storeFor(c, "captures", ttlSeconds);
}

function storeFor(
  c: AppContext,
  owner: string,
  ttlSeconds: number,
  reserve: (bytes: number) => void = () => {},
): Opened {
  const { STORE: service, MEMORY: namespace } = c.env;
  const reach = service ? reachService(service) : namespace && reachObject(namespace as DurableObjectNamespace<Memory>);
  if (!reach || !c.get("deployment").config.storage) return undefined;
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  return openStore({
    reach,
    owner,
    ttlSeconds,
    reserve,
    waitUntil,
    onFailure: (failure) => logStorageFailure(c, failure),
  });
}
