// Holds the proxy's replies against the APIs' own definitions, on loopback and with a scripted origin.
//   node checks/specs/run.mjs [COMMAND…]
// COMMAND starts the Open Responses compliance suite (github.com/openresponses/openresponses) in your copy of it,
// such as `bun /path/to/openresponses/bin/compliance-test.ts`. Without one, only the SDKs' types are checked.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pythonTools } from "../clients/install.mjs";
import { answer, call, GPT_OSS, inRig, KEY, runChecks, think } from "../clients/rig.mjs";
import { gatherSamples } from "./samples.mjs";

const [program, ...programArgs] = process.argv.slice(2);
const python = join(pythonTools("sdks"), "python");

/** The suite's other tests are of WebSocket and compaction, which the proxy does not have. */
const HTTP_TESTS = [
  "basic-response",
  "assistant-phase",
  "response-output-phase-schema",
  "streaming-response",
  "system-prompt",
  "tool-calling",
  "image-input",
  "multi-turn",
];

async function fitsTypes(edge, sandbox) {
  const samples = await gatherSamples(edge);
  const [, whole] = samples.find(([type]) => type === "response");
  const spoiled = ["response", whole.replace('"cache_write_tokens"', '"misnamed"')];
  const file = join(sandbox.project, "samples.json");
  writeFileSync(file, JSON.stringify([...samples, spoiled]));
  const problems = JSON.parse(
    await sandbox.run(python, [fileURLToPath(new URL("validate.py", import.meta.url)), file]),
  );
  assert.ok(problems.pop(), "a reply that lacks a field passed");
  const failures = new Set(problems.flatMap((problem, at) => (problem ? `${samples[at][0]}: ${problem}` : [])));
  assert.ok(!failures.size, [...failures].join("\n"));
  return `${samples.length} samples of ${new Set(samples.map(([type]) => type)).size} types`;
}

/** Runs the suite's HTTP tests on a model that writes `opening` before each answer or call. Gives their errors. */
async function suiteErrors(edge, opening) {
  edge.origin.play(({ prompt }) => ({
    text: opening + (prompt.includes("get_weather") ? call("get_weather", '{"location":"Oslo"}') : answer("Hello.")),
  }));
  const flags = ["--base-url", `${edge.url}/v1`, "--api-key", KEY, "--model", GPT_OSS, "--json"];
  const printed = await new Promise((resolve, reject) => {
    // It exits with 1 if a test fails, and still prints its results.
    const done = (error, stdout) => (stdout ? resolve(stdout) : reject(error));
    execFile(program, [...programArgs, ...flags, "--filter", HTTP_TESTS.join()], { maxBuffer: 2 ** 26 }, done);
  });
  const { summary, results } = JSON.parse(printed);
  assert.equal(summary.passed + summary.failed, HTTP_TESTS.length);
  return results.flatMap(({ id, status, errors }) =>
    status === "passed" ? [] : errors.map((error) => `${id}: ${error}`),
  );
}

async function complies(edge) {
  const brief = (errors) => errors.map((error) => error.slice(0, 300));
  assert.deepEqual(brief(await suiteErrors(edge, "")), []);
  // Open Responses calls these events `response.reasoning.*`. OpenAI's name is the one that clients read.
  const isOwnName = (error) =>
    /^streaming-response: Event validation failed for response\.reasoning_text\.(delta|done):/.test(error);
  assert.deepEqual(brief((await suiteErrors(edge, think("Hm."))).filter((error) => !isOwnName(error))), []);
  return `${HTTP_TESTS.length} of ${HTTP_TESTS.length}, and with reasoning all but the name of response.reasoning_text.*`;
}

await runChecks([
  ["The Python SDKs' types, in strict mode", inRig(fitsTypes, { settings: { RESCUES_OFF: "failover" } })],
  ...(program ? [["The Open Responses suite's HTTP tests", inRig(complies)]] : []),
]);
if (!program) console.log("The Open Responses suite was not run: give the command that starts it.");
