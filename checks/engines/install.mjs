// Puts SGLang under .cache/sglang, with only what its request classes import. It could not serve a model.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const IMPORTS = ["pydantic", "openai", "msgspec"];

/** Installs one release of SGLang unless it is there, and returns its Python. */
export function install(version) {
  const folder = fileURLToPath(new URL(`../../.cache/sglang/${version}`, import.meta.url));
  const python = join(folder, "bin/python");
  const marker = join(folder, ".complete");
  if (existsSync(marker)) return python;
  console.log(`Preparing ${folder}`);
  const run = (command, ...args) => execFileSync(command, args, { stdio: "inherit" });
  const pip = (...args) => run(python, "-m", "pip", "install", "--quiet", "--no-compile", ...args);
  run("python3", "-m", "venv", folder);
  pip(...IMPORTS);
  pip("--no-deps", `sglang==${version}`);
  writeFileSync(marker, "");
  return python;
}
