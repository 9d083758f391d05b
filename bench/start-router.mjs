import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort } from "./free-port.mjs";

export const ROUTER = "vllm-router==0.1.17";
const VENV = fileURLToPath(new URL(`../.cache/${ROUTER.replace("==", "-")}`, import.meta.url));
const PROGRAM = join(VENV, "bin", "vllm-router");
const START_MS = 60_000;

/** Runs vLLM's router, with its defaults, in front of an origin. It is installed from PyPI first if need be. */
export async function startRouter(originUrl) {
  if (!existsSync(PROGRAM)) {
    console.error(`Installing ${ROUTER} into ${VENV}.`);
    execFileSync("python3", ["-m", "venv", VENV]);
    execFileSync(join(VENV, "bin", "pip"), ["install", "--quiet", ROUTER]);
  }
  const port = await freePort();
  const flags = {
    host: "127.0.0.1",
    port,
    "prometheus-host": "127.0.0.1",
    "prometheus-port": await freePort(),
    "worker-urls": originUrl,
  };
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = spawn(PROGRAM, args, { env: {}, stdio: "ignore" });
  const close = () => child.kill("SIGKILL");
  process.once("exit", close);
  const url = `http://127.0.0.1:${port}`;
  for (const deadline = Date.now() + START_MS; child.exitCode === null && Date.now() < deadline; await sleep(200)) {
    if ((await fetch(`${url}/health`).catch(() => undefined))?.ok) return { url, pid: child.pid, close };
  }
  throw new Error("vllm-router did not start.");
}
