import { compact } from "../json/json-text.ts";
import { mendArguments } from "../schema/argument-stream.ts";
import { checkSchema } from "../schema/check.ts";
import { schemaOf } from "../schema/tool-schema.ts";
import { unwrapArguments } from "../schema/wrapped-arguments.ts";
import type { WrittenCall } from "../turn/piece.ts";
import type { RepairName, RescuePolicy } from "../turn/repairs.ts";
import { allowedTools, type Tool, type Turn } from "../turn/turn.ts";
import { argumentsFault, type Fault } from "./fault.ts";

/** A call that can go to the client, with the repairs that this took. */
export interface CheckedCall {
  name: string;
  arguments: string;
  repairs: RepairName[];
}

/** A call is valid, or it has a fault. `fallback` is what the client may get if that cannot be mended. */
export type Review = { call: CheckedCall } | { fault: Fault; fallback?: CheckedCall };

/** What a call is judged by. */
export interface CallRules {
  turn: Pick<Turn, "messages" | "tools" | "toolChoice" | "parallelCalls">;
  policy: RescuePolicy;
}

/** How a tool's arguments are checked and mended, both as they are written and when they are whole. */
export function mendingFor(
  { strict }: Tool,
  { off }: RescuePolicy,
): { strict: boolean; convertsTypes: boolean; dropsNulls: boolean } {
  return { strict, convertsTypes: !off.has("argument_type"), dropsNulls: !off.has("null_argument") };
}

/**
 * Mends what can be mended in a whole call, and checks the result.
 *
 * @param loosened The tools whose bounds the origin would have held the model to, had it taken their schemas.
 */
export function reviewCall(written: WrittenCall, rules: CallRules, loosened: readonly string[] = []): Review {
  const { name } = written;
  if (written.lacksRecipient) {
    return {
      fault: { rescue: "missing_recipient", problem: "The model wrote a call's arguments, and named no tool." },
    };
  }
  if (!written.declared) {
    const shown = name.slice(0, 200) || "a tool with no name";
    return { fault: { rescue: "unknown_tool", problem: `The model called ${shown}, which is not one of the tools.` } };
  }
  const tool = allowedTools(rules.turn).find((allowed) => allowed.name === name);
  if (!tool) {
    return { fault: { rescue: "tool_choice", problem: `The model called ${name}, which tool_choice does not allow.` } };
  }
  if (!written.arguments) return { fault: argumentsFault(name, "are not a JSON object.") };

  const call = mend(written.arguments, tool, rules.policy);
  const result = checkSchema(call.arguments, schemaOf(tool), tool.strict || loosened.includes(name));
  if (result.status === "invalid") {
    const fallback = tool.strict ? undefined : { ...call, repairs: [...call.repairs, "schema_mismatch" as const] };
    return { fault: argumentsFault(name, `break its schema at ${result.problem}`), fallback };
  }
  if (result.status === "unchecked" && tool.strict) call.repairs.push("schema_unchecked");
  return { call };
}

function mend(written: string, tool: Tool, policy: RescuePolicy): CheckedCall {
  const unwrapped = unwrapArguments(written, schemaOf(tool));
  const json = unwrapped === undefined ? written : compact(unwrapped);
  const mended = mendArguments(json, schemaOf(tool), mendingFor(tool, policy));
  const repairs: RepairName[] = unwrapped === undefined ? [] : ["wrapped_arguments"];
  return { name: tool.name, arguments: mended.json, repairs: [...repairs, ...mended.repairs] };
}
