// Checks `serve` with the tools that will run and read it: Prometheus's promtool, and systemd-analyze.
// Both must be on PATH. In Debian they come with the packages prometheus and systemd.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import "../../scripts/build.mjs";
import { importSource } from "../../scripts/import-source.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const UNIT = join(ROOT, "deploy/harmony-edge.service");
const KEY = "key-for-the-service-check";
const OPERATOR_KEY = "operator-key-for-the-service-check";
/** It needs every escape that the exposition format has. */
const LABEL = 'the "ci" \\ key\n';
const FAMILIES = ["turns", "other_requests", "tokens", "wasted_tokens", "repairs", "rescues", "time_to_first_token"];

const { EXAMPLES } = await importSource("src/inspector/demo-examples.ts");

/** Runs a tool, and gives its complaints. systemd-analyze prints some and still succeeds. */
function complaintsOf(command, args, input) {
  const { error, status, stdout, stderr } = spawnSync(command, args, { input, encoding: "utf8" });
  if (error) throw new Error(`${command} could not be run (${error.code}). Install it, and put it on PATH.`);
  return (stdout + stderr).trim() || (status ? `exit status ${status}` : "");
}

/** The unit's own command, with this checkout, a temporary folder and loopback in place of the installed ones. */
function argumentsOfUnit(folder) {
  const [, command] = /^ExecStart=\/usr\/bin\/env node (.*)$/m.exec(readFileSync(UNIT, "utf8").replaceAll("\\\n", ""));
  const local = {
    "/opt/harmony-edge/dist/cli.js": join(ROOT, "dist/cli.js"),
    "/etc/harmony-edge/settings": join(folder, "settings"),
    "/var/lib/harmony-edge": join(folder, "data"),
    "0.0.0.0": "127.0.0.1",
    8787: "0",
  };
  return command.split(/\s+/).map((word) => local[word] ?? word);
}

function urlOf(server) {
  return new Promise((resolve, reject) => {
    createInterface(server.stdout).on(
      "line",
      (line) => line.includes("is ready at") && resolve(line.split(" ").at(-1)),
    );
    server.once("exit", () => reject(new Error("The unit's command did not start.")));
  });
}

async function metricsAfterEveryExample(url) {
  const headers = { authorization: `Bearer ${KEY}` };
  await (await fetch(`${url}/v1/models`)).text();
  for (const { request } of EXAMPLES) {
    await (
      await fetch(`${url}/v1/chat/completions`, { method: "POST", headers, body: JSON.stringify(request) })
    ).text();
  }
  assert.equal((await fetch(`${url}/metrics`, { headers })).status, 403, "a client's key opened /metrics");
  return (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${OPERATOR_KEY}` } })).text();
}

assert.equal(complaintsOf("systemd-analyze", ["verify", UNIT]), "");
console.log("systemd-analyze accepts the unit.");

const folder = mkdtempSync(join(tmpdir(), "harmony-edge-service-"));
const settings = `API_KEYS='${JSON.stringify({ [LABEL]: KEY })}'\nOPERATOR_KEYS=${OPERATOR_KEY}\n`;
writeFileSync(join(folder, "settings"), settings);
// With none of the caller's settings, the origin is the scripted demo.
const server = spawn(process.execPath, argumentsOfUnit(folder), { env: {}, stdio: ["ignore", "pipe", "inherit"] });
const ended = once(server, "exit");
try {
  const metrics = await metricsAfterEveryExample(await urlOf(server));
  for (const family of FAMILIES) assert.match(metrics, new RegExp(`^harmony_edge_${family}_\\w+\\{`, "m"));
  assert.equal(complaintsOf("promtool", ["check", "metrics"], metrics), "");
  assert.notEqual(complaintsOf("promtool", ["check", "metrics"], metrics.replaceAll('\\"', '"')), "");
  console.log(`promtool accepts all ${metrics.match(/^harmony_edge_/gm).length} series, and refuses a damaged copy.`);
} finally {
  server.kill("SIGTERM");
  await ended;
  rmSync(folder, { recursive: true });
}
assert.deepEqual(await ended, [0, null]);
console.log("The unit's command serves, and ends cleanly on SIGTERM.");
