// Runs `harmony-edge doctor` on a real model behind llama.cpp, with the server's own parsers on and then off.
// Flags go to doctor, as in: npm run check:llama -- --runs 3
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import "../../scripts/build.mjs";
import { PARSERS, startLlama } from "./start-llama.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const SMALL_RUN = ["--runs", "1", "--concurrency", "1", "--max-tokens", "768", "--timeout", "1800"];

for (const parsers of Object.keys(PARSERS)) {
  const llama = await startLlama(parsers);
  console.error(`\n== ${llama.model} on llama.cpp, its parsers ${parsers} ==\n`);
  const args = [CLI, "doctor", "--origin", llama.url, ...SMALL_RUN, ...process.argv.slice(2)];
  if (spawnSync(process.execPath, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
  llama.stop();
}
