import { overLimit, TurnError } from "./error.ts";
import { LIMITS } from "./limits.ts";
import { mustCall, type Tool, type Turn } from "./turn.ts";

/** A name stands bare in a Harmony header, where white space or a bracket would end it. */
const TOOL_NAME = /^[^\s<>|{}"]+$/;

/** Refuses a turn that no model could serve, or that is past a limit, before any origin is asked. */
export function checkTurn(turn: Turn): void {
  if (!turn.messages.length) throw new TurnError("invalid_request", "There are no messages in the input.", "messages");
  checkCount(turn.messages.length, ["messages", LIMITS.messages], "messages", "messages");
  checkCount(turn.tools.length, ["tools", LIMITS.tools], "tools", "tools");
  checkCount(turn.stop.length, ["stop_strings", LIMITS.stopStrings], "stop strings", "stop");
  for (const stop of turn.stop)
    checkCount(stop.length, ["stop_string_length", LIMITS.stopStringLength], "characters in a stop string", "stop");
  checkTools(turn.tools);
  checkToolChoice(turn);
  checkDepth(turn.answerFormat?.schema, "The answer's schema", "response_format");
  if (turn.prefill && mustCall(turn)) {
    throw new TurnError("invalid_request", "A turn cannot both continue an answer and force a call.", "tool_choice");
  }
}

function checkCount(count: number, [name, limit]: [string, number], things: string, param: string): void {
  if (count <= limit) return;
  throw overLimit(name, `The request has ${count} ${things}; the limit is ${limit}.`, param);
}

function checkTools(tools: Tool[]): void {
  const names = new Set<string>();
  for (const { name, parameters } of tools) {
    checkCount(name.length, ["tool_name_length", LIMITS.toolNameLength], "characters in a tool's name", "tools");
    if (!TOOL_NAME.test(name)) {
      const message = `The tool name ${JSON.stringify(name)} must not be empty or hold white space or any of < > | { } ".`;
      throw new TurnError("invalid_request", message, "tools");
    }
    if (names.has(name)) throw new TurnError("invalid_request", `Two tools are named ${name}.`, "tools");
    names.add(name);
    checkDepth(parameters, `The schema of ${name}`, "tools");
  }
}

function checkToolChoice({ tools, toolChoice }: Turn): void {
  if (toolChoice === "required" && !tools.length) {
    throw new TurnError("invalid_request", "tool_choice asks for a call, but there are no tools.", "tool_choice");
  }
  if (typeof toolChoice === "object" && !tools.some(({ name }) => name === toolChoice.name)) {
    const message = `tool_choice names ${toolChoice.name}, which is not among the tools.`;
    throw new TurnError("invalid_request", message, "tool_choice");
  }
}

function checkDepth(value: unknown, what: string, param: string): void {
  if (!isDeeperThan(value, LIMITS.schemaDepth)) return;
  throw overLimit("schema_depth", `${what} is nested more than ${LIMITS.schemaDepth} levels deep.`, param);
}

/** Whether a JSON value has objects or arrays nested more than so many levels deep. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (isDeeperThan(member, levels - 1)) return true;
  }
  return false;
}
