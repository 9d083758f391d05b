import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEMO_GPT_OSS } from "../../src/inspector/demo-examples.ts";
import { emptyFolder, runCommand, startServe } from "./command.ts";

async function store(server) {
  return (await (await server.post("/v1/responses", { model: DEMO_GPT_OSS, input: "Hello" })).json()).id;
}

async function has(server, id) {
  return (await fetch(`${server.url}/v1/responses/${id}`)).ok;
}

test("a stored response survives a restart on another port, and a stale lock whose process id is now another program's", async () => {
  const cwd = emptyFolder();
  const before = await startServe([], { cwd });
  const id = await store(before);
  await before.stop();
  writeFileSync(join(cwd, ".harmony-edge/server.pid"), String(process.pid));
  expect(await has(await startServe([], { cwd }), id)).toBe(true);
});

test("two servers that start at once on one directory each keep their own records", async () => {
  const flags = ["--data-dir", emptyFolder()];
  const [a, b] = await Promise.all([startServe(flags), startServe(flags)]);
  const [ofA, ofB] = await Promise.all([store(a), store(b)]);
  expect(await Promise.all([has(a, ofA), has(b, ofB), has(a, ofB)])).toEqual([true, true, false]);
});

test("a server whose process id means nothing here, as in another container, keeps its folder", async () => {
  const folder = emptyFolder();
  const first = await startServe(["--data-dir", folder]);
  const id = await store(first);
  writeFileSync(join(folder, "server.pid"), "4194305");
  const second = await startServe(["--data-dir", folder]);
  expect(await has(second, id)).toBe(false);
  expect((await second.stop()).stderr).toMatch(/Another server is using .* uses .*port-\d+/);
});

test.runIf(process.platform === "linux")("so does a server that is suspended", async () => {
  const flags = ["--data-dir", emptyFolder()];
  const { child } = await startServe(flags);
  child.kill("SIGSTOP");
  const second = await startServe(flags).finally(() => child.kill("SIGCONT"));
  expect((await second.stop()).stderr).toContain("Another server is using");
});

const modeOf = (path) => statSync(path).mode & 0o7777;

test.skipIf(process.platform === "win32").each([
  ["that serve makes", () => {}],
  ["that was open to others", (path) => chmodSync(mkdirSync(path, { recursive: true }), 0o755)],
])("a directory %s is its owner's alone, with all that is in it", async (_, prepare) => {
  const folder = join(emptyFolder(), "data");
  prepare(folder);
  await store(await startServe(["--data-dir", folder]));
  const names = readdirSync(folder, { recursive: true });
  expect(names).toContainEqual(expect.stringMatching(/\.sqlite$/));
  expect(names.filter((name) => modeOf(join(folder, name)) & 0o077)).toEqual([]);
  expect(modeOf(folder)).toBe(0o700);
});

test.skipIf(process.platform === "win32")("a directory that is meant for all, as /tmp is, stays so", async () => {
  const folder = emptyFolder();
  chmodSync(folder, 0o1777);
  await startServe(["--data-dir", folder]);
  expect(modeOf(folder)).toBe(0o1777);
});

test("a directory that cannot be made is named", async () => {
  const file = join(emptyFolder(), "file");
  writeFileSync(file, "");
  const { code, stderr } = await runCommand(["serve", "--port", "0", "--data-dir", file]);
  expect(code).toBe(2);
  expect(stderr).toContain(`Cannot keep records in ${file}`);
});
