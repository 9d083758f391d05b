// workerd cannot keep a connection from one request to the next, so this process holds the one to Valkey or Redis.

import { setTimeout as sleep } from "node:timers/promises";
import type { RedisClientType } from "@redis/client";
import type { SharedStorage } from "../../config/storage-url.ts";
import { OPERATIONS, Records } from "../../memory/records.ts";
import { withinTime } from "../../turn/within-time.ts";
import { Valkey } from "./valkey.ts";

/** A connection that leaves a ping or its opening unanswered for this long is made anew. Until then calls wait for it. */
const SILENCE_MS = 5000;
const PING_MS = 1000;
const RECONNECT_MS = 250;
/** How long the start waits for the first connection. The proxy serves turns without one. */
const START_MS = 2000;
const PATH = /^\/store\/([\w-]+)\/(\w+)$/;

export interface SharedStore {
  /** Answers the Worker's request, as `reachService` in src/memory/reach.ts makes it. It never rejects. */
  answer(path: string, body: string): Promise<string>;
  close(): void;
}

/** @param onChange Hears when the connection is made, and the code of why it was lost or could not be made. */
export async function openSharedStore(
  { url, prefix }: SharedStorage,
  onChange: (problem: string | undefined) => void,
): Promise<SharedStore> {
  // It is slow to load, and most servers have no need of it.
  const { createClient, ErrorReply } = await import("@redis/client");
  const socket = { socketTimeout: SILENCE_MS, reconnectStrategy: RECONNECT_MS };
  const client: RedisClientType = createClient({ url, socket, disableOfflineQueue: true });
  // The rest of a server's error may quote a command, and so a record or the password.
  const codeOf = (error: NodeJS.ErrnoException): string =>
    error instanceof ErrorReply ? (error.message.split(" ")[0] ?? "") : (error.code ?? error.constructor.name);
  let last: string | undefined = "";
  const report = (problem?: string): void => {
    if (problem !== last) onChange(problem);
    last = problem;
  };
  client.on("error", (error) => report(codeOf(error))).on("ready", () => report());
  const connect = (): Promise<unknown> => client.connect().catch(() => {});
  await Promise.race([connect(), sleep(START_MS, undefined, { ref: false })]);

  // The socket's own time limit starts again at every write, so a busy proxy would never see that its server has gone.
  let isClosed = false;
  async function watch(): Promise<void> {
    for (; !isClosed; await sleep(PING_MS, undefined, { ref: false })) {
      await withinTime<unknown>(
        client.ping().catch(() => {}),
        SILENCE_MS,
        () => {
          report("SocketTimeoutError");
          client.destroy();
          void connect();
        },
      );
    }
  }
  void watch();

  async function run(path: string, body: string): Promise<unknown> {
    const [, owner, name] = PATH.exec(path) ?? [];
    const operation = OPERATIONS.find((known) => known === name);
    if (!operation) throw new TypeError();
    const records = new Records(new Valkey(client, `${prefix}:${owner}`));
    return Reflect.apply(records[operation], records, JSON.parse(body));
  }
  return {
    answer: (path, body) =>
      run(path, body).then(
        (result) => JSON.stringify({ result }),
        (error) => JSON.stringify({ error: { message: codeOf(error), retryable: !client.isReady } }),
      ),
    close() {
      isClosed = true;
      client.destroy();
    },
  };
}
