// Has the real Codex CLI edit a file through the proxy and a scripted origin, with the set-up that docs/clients.md gives.
//   node checks/codex/run.mjs
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { importSource } from "../../scripts/import-source.mjs";

const here = fileURLToPath(new URL(".", import.meta.url));

const THOUGHT = "The greeting is in greeting.txt, so one patch will do.";
const PATCH = '*** Begin Patch\n*** Update File: greeting.txt\n@@\n-Hello, world\n+Hello, "Oslo"\n*** End Patch\n';
const ANSWER = "The file now greets Oslo.";

/** Codex gets a home of its own and none of this process's environment, so no account or proxy setting reaches it. */
async function runCodex({ home, project, url, key }) {
  const config = readFileSync(join(here, "config.toml"), "utf8");
  writeFileSync(join(home, "config.toml"), config.replace("http://127.0.0.1:8787", url));
  copyFileSync(join(here, "models.json"), join(home, "models.json"));
  const codex = join(here, "node_modules/@openai/codex/bin/codex.js");
  const args = [codex, "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "Make the file greet Oslo."];
  const env = { PATH: process.env.PATH, HOME: home, CODEX_HOME: home, EDGE_API_KEY: key };
  const running = promisify(execFile)(process.execPath, args, { cwd: project, env, timeout: 120_000 });
  running.child.stdin.end();
  return running;
}

execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: here, stdio: "inherit" });
await import("../../scripts/build.mjs");
const { startEdge, GPT_OSS, KEY } = await importSource("test/support/edge.ts");
const { answer, call, think } = await importSource("test/support/harmony.ts");

const folder = mkdtempSync(join(tmpdir(), "harmony-edge-codex-"));
const [home, project] = ["home", "project"].map((name) => join(folder, name));
for (const path of [home, project]) mkdirSync(path);
writeFileSync(join(project, "greeting.txt"), "Hello, world\n");

const edge = await startEdge({ settings: { MODELS: JSON.stringify({ "gpt-oss-120b": GPT_OSS }) } });
try {
  const patching = call("apply_patch", JSON.stringify({ input: PATCH }));
  edge.origin.play({ text: think(THOUGHT) + patching }, { text: answer(ANSWER) });
  const { stdout, stderr } = await runCodex({ home, project, url: edge.url, key: KEY });

  assert.equal(readFileSync(join(project, "greeting.txt"), "utf8"), 'Hello, "Oslo"\n', stderr);
  assert.equal(stdout.trim(), ANSWER);
  assert.equal(edge.origin.asks.length, 2);
  const result = "<|start|>functions.apply_patch to=assistant<|channel|>commentary<|message|>";
  const [, reported] = edge.origin.asks[1].prompt.split(think(THOUGHT) + patching + result);
  assert.match(reported ?? "", /greeting\.txt/, "the second prompt lacks the first step or its result");
  console.log("Codex edited a file with apply_patch, and its reasoning reached the second prompt.");
} finally {
  await edge.close();
  rmSync(folder, { recursive: true, force: true });
}
