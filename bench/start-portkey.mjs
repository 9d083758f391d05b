import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { freePort } from "./free-port.mjs";

/**
 * Runs Portkey's gateway in front of an origin, and installs it first if need be. package.json holds
 * `@hono/node-server` at 1.13.8, since with the newest the gateway answers every stream with HTTP 500.
 */
export async function startPortkey(originUrl) {
  if (!existsSync(new URL("node_modules/@portkey-ai/gateway", import.meta.url))) {
    console.error("Installing Portkey's gateway into bench/node_modules.");
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: new URL(".", import.meta.url) });
  }
  const port = await freePort();
  // It would read cloud keys, proxies and a Redis address from the environment, so it is given none.
  const child = fork(new URL("peers/portkey.mjs", import.meta.url), [`--port=${port}`, "--headless"], {
    env: { NODE_ENV: "production" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  await once(child, "message", { signal: AbortSignal.timeout(30_000) });
  return {
    url: `http://127.0.0.1:${port}`,
    pid: child.pid,
    headers: { "x-portkey-provider": "openai", "x-portkey-custom-host": `${originUrl}/v1` },
    close: () => child.kill(),
  };
}
