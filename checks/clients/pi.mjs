import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { piCommand } from "./install.mjs";
import { assertCached, DONE, job } from "./job.mjs";
import { GPT_OSS, inRig, KEY } from "./rig.mjs";

const QUIET = { PI_OFFLINE: "1" };

async function editsAFile(edge, sandbox) {
  const path = join(sandbox.project, "greeting.txt");
  writeFileSync(path, "Hello, world\n");
  const model = job([
    ["read", { path }],
    ["edit", { path, edits: [{ oldText: "world", newText: '"Oslo"' }] }],
    ["bash", { command: "tr a-z A-Z < greeting.txt" }],
  ]);
  edge.origin.play(model.play);
  sandbox.setUp("pi-models.json", ".pi/agent/models.json", edge.url);
  const [node, ...args] = [...piCommand(), "--model", `harmony-edge/${GPT_OSS}`, "--print", "Do the job."];
  assert.equal(await sandbox.run(node, args, { ...QUIET, EDGE_API_KEY: KEY }), DONE);
  assert.equal(readFileSync(path, "utf8"), 'Hello, "Oslo"\n');
  const prompts = model.verify(edge.origin.asks);
  assert.ok(prompts[1].includes("Hello, world") && prompts[3].includes("OSLO"), "a tool's result is lost");
  assertCached(prompts);
}

export const PI = [["pi reads, edits and runs a command", inRig(editsAFile)]];
