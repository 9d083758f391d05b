import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentPrograms } from "./install.mjs";
import { assertCached, DONE, job } from "./job.mjs";
import { inRig, KEY } from "./rig.mjs";

const QUIET = {
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_PURE: "1",
  // It installs its plug-in library when it starts.
  npm_config_offline: "true",
};

async function editsAFile(edge, sandbox) {
  const filePath = join(sandbox.project, "greeting.txt");
  writeFileSync(filePath, "Hello, world\n");
  const model = job([
    ["read", { filePath }],
    ["edit", { filePath, oldString: "world", newString: '"Oslo"' }],
  ]);
  edge.origin.play(model.play);
  sandbox.setUp("opencode.json", ".config/opencode/opencode.json", edge.url);
  assert.equal(
    await sandbox.run(agentPrograms().opencode, ["run", "Do the job."], { ...QUIET, EDGE_API_KEY: KEY }),
    DONE,
  );
  assert.equal(readFileSync(filePath, "utf8"), 'Hello, "Oslo"\n');
  assertCached(model.verify(edge.origin.asks));
}

export const OPENCODE = [["opencode reads and edits a file", inRig(editsAFile)]];
