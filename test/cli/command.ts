// Runs the built command as a user does, in an empty folder and with none of the developer's settings.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { SETTING_NAMES } from "../../src/config/settings.ts";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const UNSET = Object.fromEntries(SETTING_NAMES.map((name) => [name, undefined]));

export function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "harmony-edge-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

function start(args, { cwd = emptyFolder(), env, detached } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, detached, env: { ...process.env, ...UNSET, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(() => stop("SIGINT"));
  return { child, output, ended, stop };
}

/** Runs the command to its end. */
export function runCommand(args, options) {
  return start(args, options).ended;
}

/** Starts `serve` on a free port, until the test ends. */
export async function startServe(args = [], options = {}) {
  const { child, output, ended, stop } = start(["serve", "--port", "0", ...args], options);
  const url = await new Promise((resolve, reject) => {
    child.stdout.on("data", () => output.stdout.includes("Try it") && resolve(/ready at (\S+)/.exec(output.stdout)[1]));
    ended.then(({ stderr }) => reject(new Error(stderr)));
  });
  const post = (path, body, init) => fetch(url + path, { method: "POST", body: JSON.stringify(body), ...init });
  /** The log's lines so far. */
  const lines = () => (output.stdout.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  return { url, banner: output.stdout, post, stop, child, ended, lines };
}
