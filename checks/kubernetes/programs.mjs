// The programs of this check, from conda-forge, and a throw-away folder in which they run.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The repository's root. */
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PREFIX = join(ROOT, ".cache/kubernetes");
const PACKAGES = ["etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "valkey-server=9.0.3"];
const WAIT_MS = 60_000;

function install() {
  const marker = join(PREFIX, ".pins");
  if (existsSync(marker) && readFileSync(marker, "utf8") === PACKAGES.join(" ")) return;
  console.log(`Installing into ${PREFIX}, with micromamba`);
  rmSync(PREFIX, { recursive: true, force: true });
  execFileSync("micromamba", ["create", "-qy", "-p", PREFIX, "-c", "conda-forge", ...PACKAGES], { stdio: "inherit" });
  writeFileSync(marker, PACKAGES.join(" "));
}

/** Asks until `probe` gives something true, and gives that. */
export async function until(what, probe) {
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(250)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Runs programs with none of the caller's environment, so that no kubeconfig or account of theirs is found. */
export class Programs {
  #started = [];

  constructor() {
    install();
    this.folder = mkdtempSync(join(tmpdir(), "harmony-edge-kubernetes-"));
  }

  #options(env) {
    const PATH = join(PREFIX, "bin") + delimiter + process.env.PATH;
    return { cwd: this.folder, env: { PATH, HOME: this.folder, ...env } };
  }

  /** Runs a program to its end. Gives its `status`, `stdout` and `stderr`. */
  run([program, ...args], { env, input } = {}) {
    const result = spawnSync(program, args, { ...this.#options(env), input, encoding: "utf8", timeout: WAIT_MS });
    if (result.error) throw result.error;
    return result;
  }

  /** Starts a server. `until` waits on it, and fails with its log if it ends. `stop` gives its exit code. */
  start([program, ...args], env) {
    const path = join(this.folder, `${basename(program)}.log`);
    const log = openSync(path, "w");
    const child = spawn(program, args, { ...this.#options(env), stdio: ["ignore", log, log] });
    closeSync(log);
    const ended = once(child, "exit");
    const server = {
      until: (what, probe) =>
        until(what, () => {
          if (child.exitCode === null) return probe();
          throw new Error(`${program} ended.\n${readFileSync(path, "utf8").slice(-2000)}`);
        }),
      async stop(signal) {
        child.kill(signal);
        return (await ended)[0];
      },
    };
    this.#started.push(server);
    return server;
  }

  async close() {
    await Promise.all(this.#started.map((server) => server.stop("SIGKILL")));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
