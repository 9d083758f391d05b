import { type Schema, Validator } from "@cfworker/json-schema";
import { parseJson } from "../../json/json-text.ts";
import { isObject, type JsonObject, type ToolCall } from "../../turn/turn.ts";
import type { SeenTurn } from "./ask-chat.ts";
import type { Task, TaskRequest } from "./tasks.ts";

/** Each way in which a turn can fail to be well-formed, as the report words it. */
export const FAULTS = {
  error: "an error",
  unfinished: "no finish reason",
  cut: "cut by the token limit",
  empty: "no answer and no call",
  markup: "tags or tokens in the answer",
  call_as_text: "a call written as the answer",
  unknown_tool: "a call to an unknown tool",
  broken_call: "a call with no id, or no JSON object",
  schema: "arguments that break their schema",
  choice: "tool_choice or parallel_tool_calls ignored",
  format: "response_format ignored",
} as const;

export type FaultName = keyof typeof FAULTS;

export interface Judgement {
  /** Absent from a well-formed turn. */
  fault?: FaultName;
  /** Well-formed, and what the task asked for. */
  isRight: boolean;
}

/** No task gives a model reason to quote any of these. */
const MARKUP =
  /<\|\w+\|>|<\/?(?:think|tool_call|tool_response)>|<function=|\[TOOL_CALLS\]|assistant(?:final|commentary)/;

/** The members of a call, as in `{"name": "search-docs", "arguments": {}}`, in any order and with either quote. */
const CALL_MEMBERS = [/[{,]\s*["']name["']\s*:/, /[{,]\s*["'](?:arguments|parameters)["']\s*:/];

/** Judges a turn by what its client sees. It is not told which way the turn came, and uses none of the proxy's checks. */
export function judge(task: Task, turn: SeenTurn): Judgement {
  const fault = faultOf(task.request, turn);
  return { fault, isRight: !fault && isWanted(task, turn) };
}

export function fitsSchema(json: string, schema: JsonObject): boolean {
  const value = parseJson(json);
  return value !== undefined && new Validator(structuredClone(schema) as Schema, "2020-12").validate(value).valid;
}

function faultOf(request: TaskRequest, { error, finish, content, calls }: SeenTurn): FaultName | undefined {
  if (error) return "error";
  if (!finish) return "unfinished";
  if (finish === "length") return "cut";
  if (!content.trim() && !calls.length) return "empty";
  if (MARKUP.test(content)) return "markup";
  if (request.tools && CALL_MEMBERS.every((member) => member.test(content))) return "call_as_text";
  const callFault = calls.map((call) => faultOfCall(request, call)).find(Boolean);
  if (callFault) return callFault;
  if (!obeysChoice(request, calls)) return "choice";
  const format = request.response_format?.json_schema.schema;
  return format && !fitsSchema(content, format) ? "format" : undefined;
}

function faultOfCall({ tools }: TaskRequest, call: ToolCall): FaultName | undefined {
  const tool = tools?.find((offered) => offered.function.name === call.name);
  if (!tool) return "unknown_tool";
  if (!call.id || !isObject(parseJson(argumentsOf(call)))) return "broken_call";
  return fitsSchema(argumentsOf(call), tool.function.parameters) ? undefined : "schema";
}

/** Most clients take no arguments at all for an empty object. */
function argumentsOf(call: ToolCall): string {
  return call.arguments.trim() || "{}";
}

function obeysChoice(
  { tool_choice: choice, parallel_tool_calls: allowsMany }: TaskRequest,
  calls: ToolCall[],
): boolean {
  if (allowsMany === false && calls.length > 1) return false;
  if (!choice) return true;
  if (choice === "none") return calls.length === 0;
  return calls.length > 0 && (choice === "required" || calls.every(({ name }) => name === choice.function.name));
}

function isWanted(task: Task, { content, calls }: SeenTurn): boolean {
  if (task.answer) return calls.length === 0 && task.answer.test(content);
  const isListed = (call: ToolCall): boolean | undefined =>
    task.calls?.some((wanted) => wanted.name === call.name && matches(parseJson(argumentsOf(call)), wanted.arguments));
  return calls.length > 0 && calls.every(isListed);
}

function matches(value: unknown, wanted: unknown): boolean {
  if (wanted instanceof RegExp) return typeof value === "string" && wanted.test(value);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(value) && value.length === wanted.length && wanted.every((item, at) => matches(value[at], item))
    );
  }
  if (!isObject(wanted)) return value === wanted;
  return isObject(value) && Object.entries(wanted).every(([name, member]) => matches(value[name], member));
}
