import { type ParseArgsConfig, parseArgs } from "node:util";
import { baseUrl } from "../config/origins.ts";
import { UsageError } from "./usage-error.ts";

type Options = NonNullable<ParseArgsConfig["options"]>;
type Flags<Known extends Options> = ReturnType<typeof parseArgs<{ options: Known }>>["values"];

/** Reads a command's flags, or says which one is wrong. */
export function readFlags<Known extends Options>(args: string[], options: Known): Flags<Known> {
  try {
    return parseArgs({ args, options }).values;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // Node's message would repeat the stray word, which may be a key or the rest of an unquoted header.
    const isStray = code === "ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL";
    const problem = isStray
      ? "Each value needs a flag before it, as in --origin URL, and quotes if it has spaces"
      : message;
    throw new UsageError(`${problem.replace(/\.$/, "")}. See --help.`);
  }
}

export function readInteger(flag: string, text: string, [min, max]: [number, number]): number {
  const value = /^\s*\d+\s*$/.test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  throw new UsageError(`--${flag} must be a whole number from ${min} to ${max}.`);
}

/** The root of the server that `--origin` names. */
export function readOriginUrl(text: string): string {
  const url = baseUrl(text);
  if (url) return url;
  throw new UsageError(
    "--origin needs an http:// or https:// URL with no password or query, such as http://localhost:8000.",
  );
}
