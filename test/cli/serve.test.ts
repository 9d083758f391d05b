import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { forThisTest, startOrigin } from "../support/edge.ts";
import { emptyFolder, runCommand, startServe } from "./command.ts";

async function modelsAt(url, key) {
  const response = await fetch(`${url}/v1/models`, { headers: key ? { authorization: `Bearer ${key}` } : {} });
  return response.ok ? (await response.json()).data.map(({ id }) => id).sort() : response.status;
}

function originWith(id, options) {
  return forThisTest(startOrigin({ models: [{ id, max_model_len: 4096 }], ...options }));
}

test("with no origin it serves the demo, says so, and prints a command that works", async () => {
  const { url, banner } = await startServe();
  expect(banner).toContain("scripted demo");
  expect(banner).toContain(`Inspector   ${url}/\n`);
  const [, target, body] = /curl (\S+) -d '(.*)'/.exec(banner);
  const reply = await (await fetch(target, { method: "POST", body })).json();
  expect(reply.choices[0].message.tool_calls[0].function.name).toBe("get_weather");
  expect(reply.harmony_edge.repairs).toEqual(["call_token_missing"]);
});

test.each([
  ["ORIGIN", "some-key", 503],
  ["ORIGINS", "some-key", 200],
  ["ORIGIN", "", 200],
])("with its origin under %s and API_KEYS=%j, /readyz is %i", async (name, API_KEYS, status) => {
  const { url } = await startServe([], { env: { [name]: (await originWith("a")).url, API_KEYS } });
  expect((await fetch(`${url}/readyz`)).status).toBe(status);
});

test("--origin repeats, is read as people paste it, and overrides ORIGINS", async () => {
  const [a, b, unused] = await Promise.all(["a", "b", "unused"].map((id) => originWith(id)));
  const { url } = await startServe(["--origin", `${a.url}/v1/`, "--origin", ` ${b.url}/`], {
    env: { ORIGINS: unused.url },
  });
  expect(await modelsAt(url)).toEqual(["a", "b"]);
});

test("settings come from a .dev.vars saved on Windows, the environment wins, and no key is printed", async () => {
  const origin = await originWith("a", { apiKey: "origin-secret" });
  const cwd = emptyFolder();
  const lines = [
    `ORIGINS=[{"url": "${origin.url}"}]`,
    "# A comment",
    'ORIGIN_API_KEY = "origin-secret"',
    "API_KEYS=file-secret",
  ];
  writeFileSync(join(cwd, ".dev.vars"), `\ufeff${lines.join("\r\n")}\r\n`);
  const { url, stop } = await startServe([], { cwd, env: { API_KEYS: "env-secret" } });
  expect(await modelsAt(url, "env-secret")).toEqual(["a"]);
  expect(await modelsAt(url, "file-secret")).toBe(401);
  expect(await modelsAt(url)).toBe(401);
  expect(JSON.stringify(await stop())).not.toContain("secret");
});

test.each([
  [{ MAX_FOLLOW_UPS: "lots" }, [], "MAX_FOLLOW_UPS"],
  [{ ORIGINS: '[{"binding": "GPU"}]' }, [], "only a deployed Worker"],
  [{ API_KEYS: "alice 3f9a1c7e" }, [], "API_KEYS has a plain word"],
  [{ ALLOW_ANONYMOUS: "False" }, [], "Set API_KEYS"],
  // The port is refused after the keys are checked, so that even a broken guard would listen nowhere.
  [{}, ["--host", "0.0.0.0", "--port", "none"], "Set API_KEYS"],
  [{ ALLOW_ANONYMOUS: "True" }, ["--host", "0.0.0.0", "--port", "none"], "--port must be"],
])("with %j and %j it stops at start-up, and names the cause", async (env, args, expected) => {
  const { code, stderr } = await runCommand(["serve", ...args], { env });
  expect(code).toBe(2);
  expect(stderr).toContain(expected);
});

test("a port in use is named", async () => {
  const { port } = new URL((await originWith("a")).url);
  const { code, stderr } = await runCommand(["serve", "--port", port]);
  expect([code, stderr]).toEqual([2, `harmony-edge: Port ${port} is in use. Choose another with --port.\n`]);
});

test("with STORAGE off it leaves nothing in the folder", async () => {
  const cwd = emptyFolder();
  await startServe([], { cwd, env: { STORAGE: "off" } });
  expect(readdirSync(cwd)).toEqual([]);
});
