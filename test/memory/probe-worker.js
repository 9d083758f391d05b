// The real bundle, with a side door for tests: it counts calls to storage, makes them fail, and runs SQL.
import app, { Memory as RealMemory } from "../../dist/worker.js";
import { reachObject, reachService } from "../../src/memory/reach.ts";

export class Memory extends RealMemory {
  sql(query) {
    return this.ctx.storage.sql.exec(query).toArray();
  }

  sweep() {
    return this.alarm();
  }
}

const FAULTS = {
  fail: () => Promise.reject(new Error("Storage is down.")),
  hang: () => scheduler.wait(20_000).then(FAULTS.fail),
  slow: () => scheduler.wait(500),
  overloaded: () => Promise.reject(Object.assign(new Error("Too many."), { overloaded: true, retryable: true })),
};

let calls = [];
const written = [];
let fault;
let ttlSeconds;

// While every call hangs, the only thing to wait for is the Worker's own time limit, so that is brought forward.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, ms = 0, ...args) => setTimeout(callback, fault === "hang" ? ms / 10 : ms, ...args);

/** Makes one call to the store, through either of the two ways to it. */
async function watch(operation, args, send) {
  // The totals are written in the background, whatever a test does.
  if (operation === "tally") return send(args);
  await FAULTS[fault]?.();
  const result = await send(operation === "write" && ttlSeconds !== undefined ? [args[0], ttlSeconds] : args);
  calls.push(operation);
  if (operation === "write") written.push(...args[0].map(({ id }) => id));
  // The store has done the work, and only its answer is lost.
  if (fault === "lost-answer" && calls.length % 2) throw Object.assign(new Error("Lost."), { retryable: true });
  return result;
}

function watched({ MEMORY, STORE }) {
  if (fault === "unbound") return { MEMORY: undefined, STORE: undefined };
  const stubOf = (id) => ({
    run: (operation, args) => watch(operation, args, (sent) => MEMORY.get(id).run(operation, sent)),
  });
  const fetch = (url, init) =>
    watch(url.split("/").at(-1), JSON.parse(init.body), (sent) =>
      STORE.fetch(url, { ...init, body: JSON.stringify(sent) }),
    );
  return { MEMORY: { idFromName: (name) => MEMORY.idFromName(name), get: stubOf }, STORE: STORE && { fetch } };
}

async function probe(order, { MEMORY: namespace, STORE }) {
  const memory = namespace.get(namespace.idFromName(order.owner));
  if (order.sql) return memory.sql(order.sql);
  if (order.read)
    return (STORE ? reachService(STORE) : reachObject(namespace))(order.owner, "read", [order.read, null]);
  if (order.written) return written;
  if (order.sweep) return memory.sweep();
  if ("fault" in order) fault = order.fault;
  if ("ttlSeconds" in order) ttlSeconds = order.ttlSeconds ?? undefined;
  const finished = calls;
  calls = [];
  return finished;
}

export default {
  async fetch(request, env, context) {
    if (request.url.endsWith("/probe")) return Response.json((await probe(await request.json(), env)) ?? null);
    return app.fetch(request, { ...env, ...watched(env) }, context);
  },
};
