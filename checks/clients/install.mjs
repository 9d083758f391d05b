// Installs the real clients under .cache/clients, at the versions pinned here and in python/. Each is installed once.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of this check. */
export const HERE = fileURLToPath(new URL(".", import.meta.url));
const CACHE = join(HERE, "../../.cache/clients");
const AGENTS = ["@anthropic-ai/claude-code@2.1.358", "opencode-ai@1.19.5"];
const UV = "uv==0.13.15";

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

/** The programs of Claude Code and opencode. Each comes built in a package for its platform, so no script need run. */
export function agentPrograms() {
  const agents = ensure("agents", AGENTS.join(" "), (folder) => {
    run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...AGENTS]);
  });
  const platform = `${process.platform}-${process.arch}`;
  return {
    claude: join(agents, `node_modules/@anthropic-ai/claude-code-${platform}/claude`),
    opencode: join(agents, `node_modules/opencode-${platform}/bin/opencode`),
  };
}
