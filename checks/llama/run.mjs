// Tries the proxy on a real model behind llama.cpp, with the server's own parsers on and then off.
//   npm run check:llama -- [--parsers on|off] [--part engine|doctor] [--only PART_OF_A_NAME] [--runs N]
// `engine` samples a few hundred tokens, and `harmony-edge doctor` many thousands.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { startProxy } from "../vllm/start-rig.mjs";
import { ENGINE_CHECKS, finishSampling } from "./engine-checks.mjs";
import { PARSERS, startLlama } from "./start-llama.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
/** A CPU can keep a request waiting for minutes, which must not look like a dead origin. */
const PATIENT = { FIRST_EVENT_TIMEOUT_SECONDS: "900", STALL_TIMEOUT_SECONDS: "900" };

const { values: options } = parseArgs({
  options: {
    parsers: { type: "string", multiple: true, default: Object.keys(PARSERS) },
    part: { type: "string", multiple: true, default: ["engine", "doctor"] },
    only: { type: "string", default: "" },
    runs: { type: "string", default: "1" },
  },
});

async function engine({ url, model }) {
  const rig = { url, model, ...(await startProxy(url, "llama", PATIENT)) };
  await finishSampling(rig);
  const chosen = Object.entries(ENGINE_CHECKS).filter(([name]) => name.includes(options.only));
  let failures = 0;
  for (const [name, check] of chosen) {
    try {
      await check(rig);
      console.log(`ok   ${name}`);
    } catch (error) {
      failures++;
      console.log(`FAIL ${name}: ${error.message}`);
    }
  }
  rig.proxy.stop();
  return chosen.length > 0 && failures === 0;
}

function doctor({ url }) {
  const small = ["--runs", options.runs, "--concurrency", "1", "--max-tokens", "768", "--timeout", "1800"];
  // So small a model often thinks past the limit, which is no fault of the proxy's. Harm by the proxy still fails.
  const flags = ["--origin", url, ...small, "--at-least", "0"];
  return spawnSync(process.execPath, [CLI, "doctor", ...flags], { stdio: "inherit" }).status === 0;
}

const PARTS = { engine, doctor };
const unknown = options.part.find((name) => !PARTS[name]) ?? options.parsers.find((name) => !PARSERS[name]);
if (unknown) throw new Error(`"${unknown}" is not known. --part takes engine or doctor, and --parsers on or off.`);

const results = [];
for (const parsers of options.parsers) {
  const llama = await startLlama(parsers);
  console.error(`\n== ${llama.model} on llama.cpp, its parsers ${parsers} ==\n`);
  for (const name of options.part) results.push(await PARTS[name](llama));
  llama.stop();
}
process.exit(results.every(Boolean) ? 0 : 1);
