// The real bundle, with a side door for tests: it counts calls to storage, makes them fail, and runs SQL.
import app, { Memory as RealMemory } from "../../dist/worker.js";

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
let fault;

// While every call hangs, the only thing to wait for is the Worker's own time limit, so that is brought forward.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, ms = 0, ...args) => setTimeout(callback, fault === "hang" ? ms / 10 : ms, ...args);

function watched(namespace) {
  const watch = (id) => async (operation, args) => {
    // The totals are written in the background, whatever a test does.
    if (operation === "tally") return namespace.get(id).run(operation, args);
    await FAULTS[fault]?.();
    const result = await namespace.get(id).run(operation, args);
    calls.push(operation);
    // The object has done the work, and only its answer is lost.
    if (fault === "lost-answer" && calls.length % 2) throw Object.assign(new Error("Lost."), { retryable: true });
    return result;
  };
  return {
    idFromName: (name) => namespace.idFromName(name),
    get: (id) => ({ run: watch(id) }),
  };
}

async function probe(order, namespace) {
  const memory = namespace.get(namespace.idFromName(order.owner));
  if (order.sql) return memory.sql(order.sql);
  if (order.sweep) return memory.sweep();
  if ("fault" in order) fault = order.fault;
  const finished = calls;
  calls = [];
  return finished;
}

export default {
  async fetch(request, env, context) {
    if (request.url.endsWith("/probe")) return Response.json((await probe(await request.json(), env.MEMORY)) ?? null);
    return app.fetch(request, { ...env, MEMORY: fault === "unbound" ? undefined : watched(env.MEMORY) }, context);
  },
};
