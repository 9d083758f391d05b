// The two ways to an owner's records: its Durable Object, or the process that holds the connection to Valkey.
import type { Memory } from "./memory.ts";
import type { Operation } from "./records.ts";

/** Runs one of `Records`' operations. It rejects with a `StoreError`. */
export type Reach = (owner: string, operation: Operation, args: unknown[]) => Promise<unknown>;

/** What the runtime adds to an error from a Durable Object. */
export type StoreError = Error & { retryable?: boolean; overloaded?: boolean; durableObjectReset?: boolean };

/** Each call takes a new stub, since one that has failed stays broken. */
export function reachObject(namespace: DurableObjectNamespace<Memory>): Reach {
  return async (owner, operation, args) => namespace.get(namespace.idFromName(owner)).run(operation, args);
}

/** src/cli/service/shared-store.ts is the other end. */
export function reachService(service: Fetcher): Reach {
  return async (owner, operation, args) => {
    const init = { method: "POST", body: JSON.stringify(args) };
    const response = await service.fetch(`http://host/store/${owner}/${operation}`, init);
    const { result, error } = await response.json<{ result?: unknown; error?: Partial<StoreError> }>();
    if (error) throw Object.assign(new Error(), error);
    return result;
  };
}
