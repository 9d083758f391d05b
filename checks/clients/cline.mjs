import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clineProgram } from "./install.mjs";
import { assertCached, DONE, job } from "./job.mjs";
import { inRig, KEY } from "./rig.mjs";

const QUIET = {
  CLINE_NO_AUTO_UPDATE: "1",
  CLINE_TELEMETRY_DISABLED: "1",
  // Otherwise it leaves a daemon running.
  CLINE_SESSION_BACKEND_MODE: "local",
  // Even with telemetry off, it asks data.cline.bot for feature flags unless it takes this for a test.
  E2E_TEST: "true",
};

const PATCH = `*** Begin Patch
*** Update File: greeting.txt
@@
-Hello, world
+Hello, "Oslo"
*** End Patch`;

async function editsAFile(edge, sandbox) {
  const path = join(sandbox.project, "greeting.txt");
  writeFileSync(path, "Hello, world\n");
  const model = job([
    ["read_files", { files: [{ path }] }],
    ["apply_patch", { input: PATCH }],
    ["run_commands", { commands: ["tr a-z A-Z < greeting.txt"] }],
  ]);
  edge.origin.play(model.play);
  const withKey = (text) => text.replace("your-key", KEY);
  sandbox.setUp("cline-providers.json", ".cline/data/settings/providers.json", edge.url, withKey);
  const events = await sandbox.run(clineProgram(), ["--act", "--json", "Do the job."], QUIET);
  const result = JSON.parse(events.split("\n").at(-1));
  assert.equal(result.text, DONE);
  assert.equal(result.model.info.contextWindow, 131_072);
  assert.equal(readFileSync(path, "utf8"), 'Hello, "Oslo"\n');
  const prompts = model.verify(edge.origin.asks);
  assert.ok(prompts[1].includes("Hello, world") && prompts[3].includes("OSLO"), "a tool's result is lost");
  assertCached(prompts);
}

export const CLINE = [["Cline reads, edits and runs a command", inRig(editsAFile)]];
