import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { qwenCommand } from "./install.mjs";
import { assertCached, DONE, job } from "./job.mjs";
import { inRig, KEY } from "./rig.mjs";

async function editsAFile(edge, sandbox) {
  const file_path = join(sandbox.project, "greeting.txt");
  writeFileSync(file_path, "Hello, world\n");
  const model = job([
    ["read_file", { file_path }],
    ["edit", { file_path, old_string: "world", new_string: '"Oslo"' }],
    ["run_shell_command", { command: "tr a-z A-Z < greeting.txt" }],
  ]);
  edge.origin.play(model.play);
  sandbox.setUp("qwen-settings.json", ".qwen/settings.json", edge.url);
  const [node, ...args] = [...qwenCommand(), "--approval-mode", "yolo", "Do the job."];
  assert.equal(await sandbox.run(node, args, { EDGE_API_KEY: KEY }), DONE);
  assert.equal(readFileSync(file_path, "utf8"), 'Hello, "Oslo"\n');
  const prompts = model.verify(edge.origin.asks);
  assert.ok(prompts[1].includes("Hello, world") && prompts[3].includes("OSLO"), "a tool's result is lost");
  assertCached(prompts);
}

export const QWEN_CODE = [["Qwen Code reads, edits and runs a command", inRig(editsAFile)]];
