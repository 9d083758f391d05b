import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { HostState } from "../../server/host-state.ts";
import type { Metrics } from "./metrics.ts";
import type { SharedStore } from "./shared-store.ts";

export interface Host {
  /** Where the Worker finds it, and the `authorization` header that it must send. */
  address: string;
  secret: string;
  update(change: Partial<Omit<HostState, "version">>): void;
  /** How many requests the Worker is serving. */
  countOpen(): Promise<number>;
}

/** Answers the Worker's own questions, on loopback. No client's request passes through here. */
export async function startHost(
  first: Omit<HostState, "version" | "phase">,
  metrics: Metrics,
  departed: () => Promise<string[]>,
  store?: SharedStore,
): Promise<Host> {
  // The settings hold keys, and any user of this machine can reach loopback.
  const secret = randomUUID();
  const changes = new EventEmitter();
  let state: HostState = { ...first, version: 1, phase: "serving" };
  /** The Worker asks nothing until its first request. */
  let hasBegun = false;

  function update(change: Partial<HostState>): void {
    state = { ...state, ...change, version: state.version + 1 };
    changes.emit("change");
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.headers.authorization !== secret) return void response.writeHead(401).end();
    const { pathname, searchParams } = new URL(request.url ?? "", "http://host");
    if (store && pathname.startsWith("/store/")) {
      response.end(await store.answer(pathname, await text(request)));
    } else if (pathname === "/metrics") {
      metrics.setGauges(JSON.parse(await text(request)));
      response.setHeader("content-type", metrics.registry.contentType).end(await metrics.print());
    } else if (pathname === "/departed") {
      response.end(JSON.stringify(await departed()));
    } else {
      hasBegun = true;
      if (searchParams.has("open")) changes.emit("report", Number(searchParams.get("open")));
      if (Number(searchParams.get("after")) === state.version) await once(changes, "change");
      response.end(JSON.stringify(state));
    }
  }

  // workerd does not send a request again if a kept connection closes under it.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    // The Worker may go away in the middle of its request.
    answer(request, response).catch(() => response.destroy());
  })
    .listen(0, "127.0.0.1")
    .unref();
  await once(server, "listening");
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    secret,
    update,
    async countOpen() {
      if (!hasBegun) return 0;
      // The Worker gives its count each time that it asks for the next state.
      update({});
      return (await once(changes, "report"))[0];
    },
  };
}
