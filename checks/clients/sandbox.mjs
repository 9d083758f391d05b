// A home that is thrown away, for one real client.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { HERE } from "./install.mjs";

/** The address in the set-ups that docs/clients.md gives. */
const DOCUMENTED_URL = "http://127.0.0.1:8787";
const TIMEOUT_MS = 300_000;

/** A home and a project folder for one client. None of this process's accounts or settings reach it. */
export class Sandbox {
  #folder = realpathSync(mkdtempSync(join(tmpdir(), "harmony-edge-client-")));
  home = join(this.#folder, "home");
  project = join(this.#folder, "project");

  constructor() {
    for (const path of [this.home, this.project]) mkdirSync(path);
  }

  /** Writes a file from setups/ into the home, pointed at `url` and passed through `edit`. Gives its path. */
  setUp(name, path, url, edit = (text) => text) {
    const target = join(this.home, path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, edit(readFileSync(join(HERE, "setups", name), "utf8").replace(DOCUMENTED_URL, url)));
    return target;
  }

  /** The options that start a program here. */
  options(env) {
    return { cwd: this.project, env: { PATH: process.env.PATH, HOME: this.home, DO_NOT_TRACK: "1", ...env } };
  }

  /** Runs a program to its end, and gives what it printed. */
  async run(program, args, env) {
    const running = promisify(execFile)(program, args, { ...this.options(env), timeout: TIMEOUT_MS });
    running.child.stdin.end();
    try {
      return (await running).stdout.trim();
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`.slice(-3000));
    }
  }

  close() {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
