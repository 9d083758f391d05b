import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { freePort } from "../../bench/free-port.mjs";

export const PASSWORD = "check-password";

function findServer() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = ["valkey-server", "redis-server"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("There is no valkey-server or redis-server on PATH. Install either.");
  return found;
}

/** A real server on loopback. Its data outlasts `stop` and `start`. */
export async function startValkey() {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "harmony-edge-valkey-"));
  const flags = { bind: "127.0.0.1", port, dir: folder, requirepass: PASSWORD, appendonly: "yes" };
  let child = null;
  const server = {
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    async start() {
      child = spawn(
        findServer(),
        Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
      );
      const output = [];
      for await (const line of createInterface({ input: child.stdout })) {
        output.push(line);
        if (/Ready to accept/.test(line)) return void child.stdout.resume();
      }
      throw new Error(output.join("\n"));
    },
    signal: (name) => child.kill(name),
    async stop() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    close: () => server.stop().then(() => rmSync(folder, { recursive: true })),
  };
  await server.start();
  return server;
}

/** As Vitest's global setup, it gives every test's proxy a store in one such server. */
export async function setup() {
  const server = await startValkey();
  process.env.TEST_STORAGE_URL = server.url;
  return server.close;
}
