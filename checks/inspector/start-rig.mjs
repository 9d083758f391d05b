// Starts what the checks need: the Worker in workerd, its origins, and Chromium. All of it stays on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CACHE = join(ROOT, ".cache", "inspector");
export const KEY = "check-key";
export const OPERATOR_KEY = "operator-key";

const SERVERS = `
  export { startDemoOrigin } from "./src/cli/demo/origin.ts";
  export { startScriptedOrigin } from "./src/cli/scripted/origin.ts";
  export { startWorker } from "./test/support/start-worker.ts";`;

/** Somebody's own Worker, with the package's app under a prefix. */
const MOUNTED = `
  import { Hono } from "hono";
  import { app } from "./dist/index.js";
  export { Memory } from "./dist/index.js";
  export default new Hono().route("/tools/llm", app);`;

const QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"];
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

async function bundle(name, contents, options) {
  const outfile = join(CACHE, name);
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, format: "esm", outfile, ...options });
  return outfile;
}

function findChromium() {
  if (process.env.CHROMIUM) return process.env.CHROMIUM;
  const directories = (process.env.PATH ?? "").split(delimiter);
  const candidates = directories.flatMap((path) => [join(path, "chromium"), join(path, "chromium-browser")]);
  const found = candidates.find(existsSync);
  if (!found) throw new Error("There is no chromium on PATH. Install it, or set CHROMIUM to the browser's path.");
  return found;
}

/** `harmony-edge serve` with nothing set, as in the README's first step. */
async function startDemo() {
  const cwd = mkdtempSync(join(tmpdir(), "harmony-edge-"));
  const child = spawn(process.execPath, [join(ROOT, "dist", "cli.js"), "serve", "--port", "0"], { cwd, env: {} });
  const [banner] = await once(child.stdout, "data");
  async function close() {
    child.kill("SIGINT");
    await once(child, "close");
    rmSync(cwd, { recursive: true });
  }
  return { url: /ready at (\S+)/.exec(banner)[1], close };
}

/** `script` and `models` make the scripted origin. Gives the page's URL in five Workers, and a browser. */
export async function startRig({ script, models }) {
  const executablePath = findChromium();
  await import("../../scripts/build.mjs");
  const servers = await bundle("servers.mjs", SERVERS, { platform: "node", packages: "external" });
  const mounted = await bundle("mounted.mjs", MOUNTED, { conditions: ["workerd"], external: ["cloudflare:*"] });
  const { startDemoOrigin, startScriptedOrigin, startWorker } = await import(pathToFileURL(servers));
  const origins = await Promise.all([startDemoOrigin(), startScriptedOrigin({ script, models, ownedBy: "vllm" })]);
  const start = (settings, file = join(ROOT, "dist", "worker.js")) => startWorker({ bundle: file, settings, log() {} });
  const workers = await Promise.all([
    start({ ORIGINS: origins[0].url, ALLOW_ANONYMOUS: "true" }),
    start({ ORIGINS: origins[1].url, API_KEYS: KEY, OPERATOR_KEYS: OPERATOR_KEY, CAPTURE_SECONDS: "600" }),
    start({}),
    start({ ORIGINS: origins[0].url, ALLOW_ANONYMOUS: "true", OPERATOR_KEYS: OPERATOR_KEY }, mounted),
    startDemo(),
  ]);
  const browser = await chromium.launch({ executablePath, args: [...QUIET, ...OFFLINE] });
  const [demo, keyed, unset, host, served] = workers.map(({ url }) => url);
  return {
    browser,
    urls: { demo, keyed, unset, served, mounted: `${host}/tools/llm` },
    close: () => Promise.all([browser, ...workers, ...origins].map((running) => running.close())),
  };
}
