import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentPrograms, QUIET_CLAUDE } from "./install.mjs";
import { assertCached, calling, DONE, job } from "./job.mjs";
import { answer, GPT_OSS, inRig, KEY } from "./rig.mjs";

function runClaude(edge, sandbox, { env, edit } = {}) {
  sandbox.setUp("claude-settings.json", ".claude/settings.json", edge.url, edit);
  const args = ["--permission-mode", "acceptEdits", "--allowedTools=WebSearch", "--print", "Do the job."];
  return sandbox.run(agentPrograms().claude, args, { ...QUIET_CLAUDE, ANTHROPIC_AUTH_TOKEN: KEY, ...env });
}

async function editsAFile(edge, sandbox) {
  const file_path = join(sandbox.project, "greeting.txt");
  writeFileSync(file_path, "Hello, world\n");
  const model = job([
    ["Read", { file_path }],
    ["Edit", { file_path, old_string: "world", new_string: '"Oslo"' }],
  ]);
  edge.origin.play(model.play);
  assert.equal(await runClaude(edge, sandbox), DONE);
  assert.equal(readFileSync(file_path, "utf8"), 'Hello, "Oslo"\n');
  assertCached(model.verify(edge.origin.asks));
}

async function loadsWebSearch(edge, sandbox) {
  const steps = [
    ["ToolSearch", { query: "select:WebSearch", max_results: 1 }],
    ["WebSearch", { query: "weather in Oslo" }],
  ];
  const model = job(steps, "I cannot search.");
  edge.origin.play(model.play);
  assert.equal(await runClaude(edge, sandbox, { env: { ENABLE_TOOL_SEARCH: "true" } }), DONE);
  const prompts = model.verify(edge.origin.asks);
  assertCached(prompts);
  assert.ok(prompts[1].includes('{"name":"WebSearch"'), "the loaded tool has no definition");
  assert.ok(
    edge.origin.asks.some(({ prompt }) => prompt.includes("You cannot search.")),
    "the model was not told",
  );
  assert.ok(prompts[2].includes("No search ran"), "the search's result does not say that none ran");
}

const CONTEXT = 49_152;
/** The room that is left when the model starts its long call. */
const ROOM = 6000;
const SUMMARY = "So far I have read the notes, and the report is still to write.";

/** Claude Code is told of a far larger context here, so it reads on until the model has no room for a long Write. */
async function compactsAtTheEnd(edge, sandbox) {
  const report = join(sandbox.project, "report.txt");
  const content = Array.from({ length: 1500 }, (_, line) => `Line ${line} of the report.`).join("\n");
  const counts = { reads: 0, cut: 0, summaries: 0 };
  edge.origin.play(({ prompt, tokens }) => {
    if (/create a detailed summary/.test(prompt.slice(-12_000))) {
      counts.summaries++;
      return { text: answer(`<summary>${SUMMARY}</summary>`) };
    }
    if (prompt.includes("<|start|>functions.Write")) return { text: answer(DONE) };
    const room = CONTEXT - tokens.length;
    if (!prompt.includes(SUMMARY) && room > ROOM) {
      const file_path = join(sandbox.project, `notes-${++counts.reads}.txt`);
      writeFileSync(file_path, `${"note ".repeat(99)}\n`.repeat(Math.min(100, Math.ceil((room - ROOM) / 110))));
      return calling(["Read", { file_path }]);
    }
    if (room <= ROOM) counts.cut++;
    return calling(["Write", { file_path: report, content }]);
  });
  const edit = (text) => text.replace('"131072"', '"1000000"');
  assert.equal(await runClaude(edge, sandbox, { edit }), DONE);
  assert.equal(readFileSync(report, "utf8"), content);
  assert.ok(counts.cut >= 1 && counts.summaries >= 1, JSON.stringify(counts));
  return `${counts.cut} generations were cut first`;
}

export const CLAUDE_CODE = [
  ["Claude Code reads and edits a file", inRig(editsAFile)],
  ["Claude Code loads WebSearch, and hears that no search ran", inRig(loadsWebSearch)],
  [
    "Claude Code compacts when the context cuts a call",
    inRig(compactsAtTheEnd, { origin: { models: [{ id: GPT_OSS, max_model_len: CONTEXT }] } }),
  ],
];
