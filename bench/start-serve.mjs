import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { KEY } from "./client.mjs";

// Each server adds a listener for the exit.
process.setMaxListeners(0);

/** Runs the `serve` command of a build as a user does, with a key, storage, its log and its metrics. */
export async function startServe(dist, settings, flags = []) {
  // Its records go here, and it finds no settings file of the user's.
  const cwd = await mkdtemp(join(tmpdir(), "harmony-edge-bench-"));
  const child = spawn(process.execPath, [join(dist, "cli.js"), "serve", "--port", "0", ...flags], {
    cwd,
    env: { API_KEYS: KEY, ...settings },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit").then(() => rm(cwd, { recursive: true }));
  const stop = () => child.kill("SIGINT");
  process.once("exit", stop);
  const close = () => {
    process.off("exit", stop);
    stop();
    return exited;
  };
  for await (const [line] of on(createInterface({ input: child.stdout }), "line", { close: ["close"] })) {
    const url = /ready at (\S+)/.exec(line)?.[1];
    if (url) return { url, pid: child.pid, close };
  }
  throw new Error("`serve` ended before it was ready.");
}
