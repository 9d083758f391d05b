#!/usr/bin/env node
import { version } from "../../package.json";
import { TurnError } from "../turn/error.ts";
import { doctor } from "./doctor/index.ts";
import { DOCTOR_HELP } from "./doctor/options.ts";
import { SERVE_HELP, serve } from "./serve.ts";
import { UsageError } from "./usage-error.ts";

const HELP = `harmony-edge ${version}: a proxy in front of vLLM that gives agents a well-formed turn or a clear error.

Usage: harmony-edge COMMAND [flags]

  serve    Run the proxy on this machine
  doctor   Check a server, and measure tool calling with and without the proxy

  -h, --help      Show this, or a command's flags
  -v, --version   Show the version`;

const COMMANDS = new Map([
  ["serve", { run: serve, help: SERVE_HELP }],
  ["doctor", { run: doctor, help: DOCTOR_HELP }],
]);

async function main(words: string[]): Promise<void> {
  const [name = "", ...args] = words.filter((word, index) => index > 0 || word !== "help");
  const command = COMMANDS.get(name.toLowerCase());
  const has = (...flags: string[]): boolean => flags.some((flag) => words.includes(flag));
  if (!name || words[0] === "help" || has("--help", "-h")) console.log(command?.help ?? HELP);
  else if (has("--version", "-v")) console.log(version);
  else if (command) await command.run(args);
  else throw new UsageError("The first word must be a command: serve or doctor. See --help.");
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof UsageError || error instanceof TurnError)) throw error;
  console.error(`harmony-edge: ${error.message}`);
  process.exit(2);
}
