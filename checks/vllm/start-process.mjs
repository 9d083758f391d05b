// Runs a server as a child process on 127.0.0.1, and ends it when this process ends.
import { spawn } from "node:child_process";
import { openSync } from "node:fs";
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

/** Starts `command` with `--port N` added, and waits until `healthPath` answers. Its output goes to the file `log`. */
export async function startProcess({ command, args, cwd, env, healthPath, log }) {
  const port = await freePort();
  const output = openSync(log, "w");
  const child = spawn(command, [...args, "--port", String(port)], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", output, output],
    // A process group of its own, so that its children end with it.
    detached: true,
  });
  function stop() {
    process.off("exit", stop);
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
  process.on("exit", stop);

  const url = `http://127.0.0.1:${port}`;
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await answers(url + healthPath))) {
    const hasEnded = child.exitCode !== null || child.signalCode !== null;
    if (hasEnded || Date.now() > deadline) throw new Error(`${command} did not start. See ${log}`);
    await sleep(250);
  }
  return { url, stop };
}
