// Starts what a family is played on: a well set-up vLLM, and proxies before it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FAMILIES, HARMONY_WRITER, servingFlags, writerOf } from "../vllm/families.mjs";
import { CACHE, install, installRust } from "../vllm/install.mjs";
import { startProcess } from "../vllm/start-process.mjs";
import { startRust } from "../vllm/start-rust.mjs";
import { GPT_OSS, startVllm } from "../vllm/start-vllm.mjs";

export const VERSION = "0.36.0";

/** Each family's writer, with its `name`. */
export const PLAYED = [
  { name: "gpt-oss", ...HARMONY_WRITER },
  ...Object.entries(FAMILIES).map(([name, family]) => ({ name, ...writerOf(family) })),
];

/** `turns` is for each family. The Rust front end cannot read Mistral's tokenizer. */
export const FRONT_ENDS = {
  python: { install, start: (...how) => startVllm(...how, "serve_unmerged.py"), turns: 230, lacks: [] },
  rust: { install: installRust, start: startRust, turns: 48, lacks: ["magistral"] },
};

/** Installs what a front end needs for a family, and gives its flags. The model is also served under `aliases`. */
export async function flagsFor(frontEnd, family, aliases) {
  const python = await frontEnd.install(VERSION);
  const flags = family.isHarmony ? GPT_OSS : await servingFlags(python, family.name, "both");
  return flags.toSpliced(flags.indexOf(family.model) + 1, 0, ...aliases);
}

/** Starts the command `cli` of some checkout, with no settings and an empty data folder. */
export async function startFreshProxy(cli, originUrl, name) {
  const cwd = mkdtempSync(join(tmpdir(), "harmony-edge-"));
  const remove = () => rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
  process.on("exit", remove);
  const proxy = await startProcess({
    command: process.execPath,
    args: [cli, "serve", "--origin", originUrl],
    cwd,
    healthPath: "/healthz",
    log: join(CACHE, `proxy-differential-${name}.log`),
  });
  function stop() {
    proxy.stop();
    process.off("exit", remove);
    remove();
  }
  return { url: proxy.url, stop };
}
