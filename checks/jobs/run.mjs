// Has the real Claude Code and pi do a long job on real vLLM, alone and through the proxy. It counts the tokens that
// were prefilled and the thoughts that the model saw, and exits non-zero if the proxy loses a thought or the cache.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startFreshProxy } from "../differential/servers.mjs";
import { buildProxy } from "../model/start-set-up.mjs";
import { CACHE, ROOT } from "../vllm/install.mjs";
import { CLAUDE_CODE, PI } from "./clients.mjs";
import { faultsOf } from "./measure.mjs";
import { playJob } from "./play-job.mjs";
import { startServer } from "./start-server.mjs";

/** By their names in families.mjs. With `keepsAll` a template keeps thoughts past a question, or has a switch for it. */
const TEMPLATES = {
  "qwen3.5": { title: "Qwen3.5", keepsAll: false },
  "minimax-m2": { title: "MiniMax M2", keepsAll: false },
  glm: { title: "GLM-4.7", keepsAll: true },
  "deepseek-v4": { title: "DeepSeek V4", keepsAll: true },
};
const JOBS = {
  "claude-code": { title: "Claude Code", client: CLAUDE_CODE, reminds: true },
  "claude-code-quiet": { title: "Claude Code, quiet", client: CLAUDE_CODE, reminds: false },
  pi: { title: "pi", client: PI, reminds: false },
};

const USAGE = `npm run check:jobs -- [FLAG…]
  --family NAME     ${Object.keys(TEMPLATES).join(", ")}. Repeat it for more; the default is all
  --job NAME        ${Object.keys(JOBS).join(", ")}. Likewise
  --proxy SOURCE    A checkout's folder or a git revision; the default is this checkout
  --version N       The release of vLLM
  --verbose         Show each place where a prompt departs from the last prompt and its output`;

const { values: flags } = parseArgs({
  options: {
    family: { type: "string", multiple: true, default: Object.keys(TEMPLATES) },
    job: { type: "string", multiple: true, default: Object.keys(JOBS) },
    proxy: { type: "string", default: ROOT },
    version: { type: "string", default: "0.35.0" },
    verbose: { type: "boolean" },
    help: { type: "boolean" },
  },
});
if (flags.help || flags.family.some((name) => !TEMPLATES[name]) || flags.job.some((name) => !JOBS[name])) {
  console.log(USAGE);
  process.exit(flags.help ? 0 : 2);
}

/** Plays a job, and keeps its prompts beside the servers' logs. A job that breaks off gives an `error`. */
async function play(server, url, job, name) {
  const figures = await playJob(server, url, job).catch((error) => ({ error: error.message }));
  const prompts = server.model.generations.map(({ prompt }) => prompt);
  writeFileSync(join(CACHE, `prompts-${name}.json`), JSON.stringify(prompts));
  const { error, prefilled, prefilledForSamples, lastPromptTokens, departures = [] } = figures;
  const summary = `${prefilled} tokens prefilled, and ${prefilledForSamples} for samples; the last prompt has ${lastPromptTokens}`;
  console.log(`${name}: ${error ?? summary}`);
  for (const { step, was, is } of flags.verbose ? departures : []) {
    console.log(`  prompt ${step} has ${JSON.stringify(is)}\n    in place of ${JSON.stringify(was)}`);
  }
  return figures;
}

const share = ({ seen, of }) => (of ? `${seen}/${of}` : "–");
const COLUMNS = {
  "Tokens prefilled": ({ prefilled }) => prefilled.toLocaleString("en"),
  "Thoughts for the open question": ({ ownThoughts }) => share(ownThoughts),
  "Older thoughts": ({ olderThoughts }) => share(olderThoughts),
  Reminders: ({ reminders }) => share(reminders),
};
const cellsOf = (sides) =>
  Object.values(COLUMNS).map((show) => sides.map((side) => (side.error ? "failed" : show(side))).join(" → "));

const cli = await buildProxy(flags.proxy);
const rows = [];
const faults = [];
for (const family of flags.family) {
  const server = await startServer(flags.version, family);
  for (const jobName of flags.job) {
    const [template, job, name] = [TEMPLATES[family], JOBS[jobName], `${family}-${jobName}`];
    const alone = await play(server, server.url, job, `${name}-alone`);
    const proxy = await startFreshProxy(cli, server.url, `jobs-${name}`);
    const proxied = await play(server, proxy.url, job, `${name}-proxy`);
    proxy.stop();
    rows.push([template.title, job.title, ...cellsOf([alone, proxied])]);
    const found = proxied.error ? ["the job was not done"] : faultsOf(proxied, template.keepsAll);
    faults.push(...found.map((fault) => `FAILED  ${name}: ${fault}`));
  }
  server.stop();
}

const header = ["Template", "Client", ...Object.keys(COLUMNS)];
console.log("\nvLLM alone → through the proxy\n");
for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
console.log(`\n${faults.join("\n") || "The proxy passed."}`);
process.exit(faults.length ? 1 : 0);
