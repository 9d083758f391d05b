// The Worker's entry under `serve`: the same app, with what a process of one's own needs. src/cli/service/host.ts is the other end.

import { app } from "../app.ts";
import { Memory as BaseMemory } from "../memory/memory.ts";
import type { Operation } from "../memory/records.ts";
import { clientLeft, TurnError } from "../turn/error.ts";
import { requireOperator } from "./auth.ts";
import type { ServeHost } from "./env.ts";
import type { Exchange } from "./exchange.ts";
import { GUARDS } from "./guards.ts";
import type { Gauges, HostState } from "./host-state.ts";

interface Bindings {
  MEMORY?: DurableObjectNamespace;
  STORE?: Fetcher;
  /** The Node process that started workerd. */
  HOST: Fetcher;
}

/** Each look costs the host a few milliseconds, so it is made only while some request has waited a while. */
const LOOK_MS = 1000;
const WAITED_MS = 200;
const RETRY_MS = 1000;
/** Lets the answer to a delete go out before the object closes. */
const CLOSE_AFTER_MS = 100;

const open = new Map<Exchange, { peer: string; stop(cause: TurnError): void }>();
let state: HostState | undefined;

app.get("/metrics", ...GUARDS, requireOperator, async (c) => {
  const { pool } = c.get("deployment");
  await pool.checkHealth((work) => c.executionCtx.waitUntil(work));
  const origins = pool.members.map((member) => ({
    name: member.client.name,
    isUp: member.state === "up",
    openRequests: member.openRequests.size,
  }));
  // This request is open too.
  const gauges: Gauges = { openRequests: open.size - 1, origins };
  const answer = await ask(c.env as Bindings, "/metrics", { method: "POST", body: JSON.stringify(gauges) });
  return new Response(answer.body, answer);
});

export default {
  async fetch(request, bindings, context): Promise<Response> {
    const { settings, isOpenToLocal, isDemo, phase } = state ?? (await begin(bindings, context));
    const peer = String(request.cf?.clientIp);
    const host: ServeHost = {
      peer,
      isOpenToLocal,
      isDemo,
      isDraining: phase !== "serving",
      watch: (exchange) => watch(exchange, peer),
    };
    const response = app.fetch(request, { ...settings, ...bindings, SERVE_HOST: host }, context);
    return host.isDraining ? lastOnConnection(await response, context) : response;
  },
} satisfies ExportedHandler<Bindings>;

/** Deleted text is still in SQLite's write-ahead log, which goes only when the database closes. So this closes it. */
export class Memory extends BaseMemory {
  #isClosing = false;

  override async run(operation: Operation, args: unknown[]): Promise<unknown> {
    const result = await super.run(operation, args);
    if (operation !== "delete" || this.#isClosing) return result;
    this.#isClosing = true;
    // A call that this cuts short is made again, and opens the database anew.
    setTimeout(() => this.ctx.storage.sync().then(() => this.ctx.abort()), CLOSE_AFTER_MS);
    return result;
  }
}

function ask({ HOST }: Bindings, path: string, init?: RequestInit): Promise<Response> {
  return HOST.fetch(`http://host${path}`, init);
}

/**
 * A client that kept its connection would ask this instance again. workerd drops `Connection: close`, but hangs up when
 * a body fails, even one that it has sent in full.
 */
async function lastOnConnection(response: Response, context: ExecutionContext): Promise<Response> {
  if (response.status !== 503) return response;
  const body = await response.bytes();
  const { readable, writable } = new FixedLengthStream(body.length);
  const writer = writable.getWriter();
  context.waitUntil(writer.write(body).then(() => writer.abort("A connection was closed on purpose, for the drain.")));
  return new Response(readable, response);
}

/** Outside Cloudflare, `waitUntil` has no time limit. So the first request's context carries the two loops for good. */
async function begin(bindings: Bindings, context: ExecutionContext): Promise<HostState> {
  const first = await (await ask(bindings, "/state")).json<HostState>();
  if (state) return state;
  state = first;
  for (const step of [followState, stopAbandoned]) context.waitUntil(repeat(() => step(bindings)));
  return first;
}

async function repeat(step: () => Promise<void>): Promise<never> {
  for (;;) await step().catch(() => scheduler.wait(RETRY_MS));
}

/** The host answers when it has a newer state. Requests under way keep the settings that they began with. */
async function followState(bindings: Bindings): Promise<void> {
  state = await (await ask(bindings, `/state?after=${state?.version}&open=${open.size}`)).json<HostState>();
  if (state.phase === "stopping") for (const { stop } of open.values()) stop(shuttingDown());
}

/** workerd learns that a client has left only by writing to it, and a reply that is not streamed writes nothing yet. */
async function stopAbandoned(bindings: Bindings): Promise<void> {
  await scheduler.wait(LOOK_MS);
  const watched = [...open];
  if (!watched.some(([{ isAnswered, began }]) => !isAnswered && Date.now() - began > WAITED_MS)) return;
  const gone = new Set(await (await ask(bindings, "/departed")).json<string[]>());
  for (const [, { peer, stop }] of watched) if (gone.has(peer)) stop(clientLeft());
}

/** One request may not touch another's signal, but it may settle another's promise. */
function watch(exchange: Exchange, peer: string): void {
  void new Promise<TurnError>((stop) => open.set(exchange, { peer, stop })).then((cause) => exchange.stop(cause));
  void exchange.ended.then(() => open.delete(exchange));
}

function shuttingDown(): TurnError {
  return new TurnError(
    "shutting_down",
    "The proxy is shutting down, and could wait no longer for this reply. Try again.",
  );
}
