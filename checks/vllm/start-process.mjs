// Runs a server as a child process on 127.0.0.1, and ends it when this process ends.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../bench/free-port.mjs";

const START_LIMIT_MS = 900_000;

// Each server adds a listener for this process's exit.
process.setMaxListeners(0);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

async function answers(url) {
  try {
    return (await fetch(url)).ok;
  } catch {
    return false;
  }
}

/** Starts `command`, with its output in the file `log`. */
export function spawnGroup({ command, args, cwd, env, log }) {
  const output = openSync(log, "w");
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", output, output],
    // A process group of its own, so that its children end with it.
    detached: true,
  });
  closeSync(output);
  function stop() {
    process.off("exit", stop);
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
  process.on("exit", stop);
  return { log, stop, hasEnded: () => child.exitCode !== null || child.signalCode !== null };
}

/** The same with `--port N` added. It waits until `healthPath` answers, unless it or a group that it `needs` ends. */
export async function startProcess({ args, healthPath, needs, ...program }) {
  const port = await freePort();
  const server = spawnGroup({ ...program, args: [...args, "--port", String(port)] });
  const url = `http://127.0.0.1:${port}`;
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await answers(url + healthPath))) {
    const failed = Date.now() > deadline ? server : [server, needs].find((group) => group?.hasEnded());
    if (failed) throw new Error(`${program.command} did not start. See ${failed.log}`);
    await sleep(50);
  }
  return { url, stop: server.stop };
}
