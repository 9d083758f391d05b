// Installs the real clients under .cache/clients, at the versions pinned here and in python/. Each is installed once.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of this check. */
export const HERE = fileURLToPath(new URL(".", import.meta.url));
const CACHE = join(HERE, "../../.cache/clients");
const AGENTS = ["@anthropic-ai/claude-code@2.1.358", "opencode-ai@1.19.5"];
const PLATFORM = `${process.platform}-${process.arch}`;
/** pi and Qwen Code need a newer Node than the proxy does. */
const NODE = `node-${PLATFORM}@22.24.0`;
const PI = ["@earendil-works/pi-coding-agent@1.11.0", NODE];
const QWEN_CODE = ["@qwen-code/qwen-code@0.24.4", NODE];
const CLINE = ["cline@3.0.76"];
const UV = "uv==0.13.15";

/** The environment that keeps Claude Code off the network. */
export const QUIET_CLAUDE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_TELEMETRY: "1",
};

function run(command, args) {
  execFileSync(command, args, { stdio: "inherit" });
}

/** Runs `install` unless it has succeeded with these pins, and gives its folder. */
function ensure(name, pins, install) {
  const folder = join(CACHE, name);
  const marker = join(folder, ".pins");
  if (existsSync(marker) && readFileSync(marker, "utf8") === pins) return folder;
  console.log(`Installing ${name} into ${folder}`);
  mkdirSync(folder, { recursive: true });
  install(folder);
  writeFileSync(marker, pins);
  return folder;
}

/** The `bin` folder of a Python environment that has what `python/NAME.txt` lists. */
export function pythonTools(name) {
  const tools = ensure("uv", UV, (folder) => {
    run("python3", ["-m", "venv", folder]);
    run(join(folder, "bin/python"), ["-m", "pip", "install", "--quiet", UV]);
  });
  const uv = join(tools, "bin/uv");
  const list = join(HERE, `python/${name}.txt`);
  const environment = ensure(name, readFileSync(list, "utf8"), (folder) => {
    run(uv, ["venv", "--quiet", "--allow-existing", "--python", join(tools, "bin/python"), folder]);
    run(uv, ["pip", "install", "--quiet", "--python", join(folder, "bin/python"), "-r", list]);
  });
  return join(environment, "bin");
}

/** The `node_modules` folder that has these packages. No script of theirs is run. */
function npmPackages(name, packages) {
  const installed = ensure(name, packages.join(" "), (folder) => {
    run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...packages]);
  });
  return join(installed, "node_modules");
}

/** The programs of Claude Code and opencode. Each comes built in a package for its platform. */
export function agentPrograms() {
  const packages = npmPackages("agents", AGENTS);
  return {
    claude: join(packages, `@anthropic-ai/claude-code-${PLATFORM}/claude`),
    opencode: join(packages, `opencode-${PLATFORM}/bin/opencode`),
  };
}

/** The command that starts pi, with the newer Node that it needs. */
export function piCommand() {
  const packages = npmPackages("pi", PI);
  return [
    join(packages, `node-${PLATFORM}/bin/node`),
    join(packages, "@earendil-works/pi-coding-agent/dist/bundle/cli.js"),
  ];
}

/** The command that starts Qwen Code, with the newer Node that it needs. */
export function qwenCommand() {
  const packages = npmPackages("qwen-code", QWEN_CODE);
  return [join(packages, `node-${PLATFORM}/bin/node`), join(packages, "@qwen-code/qwen-code/cli-entry.js")];
}

/** Cline's program, which comes built in a package for its platform. */
export function clineProgram() {
  return join(npmPackages("cline", CLINE), `@cline/cli-${PLATFORM}/bin/cline`);
}
