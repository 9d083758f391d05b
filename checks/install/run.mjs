// Installs the package outside the checkout, from `npm pack` and from a git URL, and uses it as a user would.
// It also runs wrangler on the checkout itself. It needs an npm registry, and no Cloudflare account.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { startProcess } from "../vllm/start-process.mjs";
import { assertRepairsCall, startFaultyOrigin } from "./faulty-origin.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const WRANGLER = join(ROOT, "node_modules/.bin/wrangler");
const TSC = join(ROOT, "node_modules/.bin/tsc");
const OFFLINE = { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", CLOUDFLARE_CF_FETCH_ENABLED: "false" };

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "harmony-edge-install-"));
const origin = await startFaultyOrigin();

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, env: { ...process.env, ...OFFLINE }, encoding: "utf8", stdio: "pipe" });
}

async function step(title, work) {
  const started = Date.now();
  const result = await work();
  console.log(`ok  ${title} (${((Date.now() - started) / 1000).toFixed(1)} s)`);
  return result;
}

async function withServer(options, check) {
  const server = await startProcess({ env: OFFLINE, log: join(scratch, "server.log"), ...options });
  await check(server.url).finally(server.stop);
}

/** A repository of the work tree's files, committed or not, with nothing built. */
function snapshot() {
  const folder = join(scratch, "source");
  const files = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  run(folder, "git", "init");
  run(folder, "git", "add", ".");
  run(folder, "git", "-c", "user.name=check", "-c", "user.email=check@example.com", "commit", "-m", "Snapshot");
  return `git+${pathToFileURL(folder)}`;
}

function pack() {
  run(ROOT, "npm", "pack", "--pack-destination", scratch);
  return join(scratch, `${manifest.name}-${manifest.version}.tgz`);
}

/** Makes a user's project, with the package installed from `source`. */
function install(folder, source) {
  cpSync(new URL("consumer", import.meta.url), folder, { recursive: true });
  const wranglerToml = readFileSync(join(ROOT, "wrangler.toml"), "utf8");
  writeFileSync(join(folder, "wrangler.toml"), wranglerToml.replace("src/index.ts", "worker.ts"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const versions = { ...manifest.dependencies, ...manifest.devDependencies };
  const own = ["hono", "@types/node", "@cloudflare/workers-types"].map((name) => `${name}@${versions[name]}`);
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", source, ...own);
}

async function checkCommand(cwd) {
  const command = join(cwd, "node_modules/.bin/harmony-edge");
  assert.equal(run(cwd, command, "--version").trim(), manifest.version);
  await withServer({ cwd, command, args: ["serve", "--origin", origin], healthPath: "/healthz" }, assertRepairsCall);
}

function checkHarmonyExport(cwd) {
  run(cwd, TSC, "-p", "tsconfig.node.json");
  const { prompt, pieces } = JSON.parse(run(cwd, process.execPath, "out/harmony.js"));
  assert.ok(prompt.endsWith("<|start|>user<|message|>Weather in Oslo?<|end|><|start|>assistant"), prompt);
  const { call } = pieces.find(({ type }) => type === "call");
  assert.deepEqual([call.name, call.arguments], ["get_weather", '{"city":"Oslo"}']);
}

/** Bundles the Worker in `cwd` for deployment, then runs `check` on it under `wrangler dev`. */
async function checkWrangler(cwd, prefix, check) {
  const plan = run(cwd, WRANGLER, "deploy", "--dry-run", "--outdir", join(scratch, "bundle"));
  assert.match(plan, /MEMORY/);
  const local = ["--ip", "127.0.0.1", "--inspector-port", "0", "--persist-to", join(scratch, "state")];
  // Naming a file keeps wrangler from reading a developer's own .dev.vars.
  const settings = join(scratch, "settings.env");
  writeFileSync(settings, `ORIGINS=${origin}\nALLOW_ANONYMOUS=true\n`);
  const args = ["dev", "--env-file", settings, ...local];
  await withServer({ cwd, command: WRANGLER, args, healthPath: `${prefix}/healthz` }, check);
}

async function checkMountedApp(cwd) {
  run(cwd, TSC, "-p", "tsconfig.worker.json");
  await checkWrangler(cwd, "/llm", async (url) => {
    await assertRepairsCall(`${url}/llm`);
    assert.equal(await (await fetch(`${url}/hello`)).text(), "The user's own route.");
  });
}

await step("checkout: wrangler deploy --dry-run, and wrangler dev repairs a call", () =>
  checkWrangler(ROOT, "", assertRepairsCall),
);
for (const [way, makeSource] of Object.entries({ pack, git: snapshot })) {
  const folder = join(scratch, way);
  await step(`${way}: installs`, () => install(folder, makeSource()));
  await step(`${way}: harmony-edge serve repairs a call`, () => checkCommand(folder));
  await step(`${way}: harmony-edge/harmony type-checks and runs in Node`, () => checkHarmonyExport(folder));
  await step(`${way}: the app type-checks and runs in a user's Worker`, () => checkMountedApp(folder));
}
// After a failure the folder stays, with the server's log in it.
rmSync(scratch, { recursive: true, maxRetries: 3 });
process.exit(0);
