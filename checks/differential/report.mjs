// What the check prints.
import { stringifyExactly } from "../vllm/exact-json.mjs";
import { begunIn } from "./go-on.mjs";

const LONGEST_TEXT = 500;

function shown(text) {
  const half = LONGEST_TEXT / 2;
  return JSON.stringify(text.length > LONGEST_TEXT ? `${text.slice(0, half)} […] ${text.slice(-half)}` : text);
}

function describeRequest({ messages, tools, max_tokens: _, ...fields }) {
  return `${stringifyExactly(fields)}, ${tools ? "with" : "no"} tools, after a ${messages.at(-1).role} message`;
}

function describeArm({ name, fault, reply }, family) {
  const repairs = reply.report?.repairs.join(", ") || "no repair";
  const followUps = reply.generations
    .slice(1)
    .map(({ prompt }) => `\n    went on from ${shown(begunIn(prompt, family))}`);
  return `  ${name}: ${fault ?? "right"} [${repairs}]${fault ? followUps.join("") : ""}`;
}

/** A result in full. `command` plays the same run again. */
export function describe({ each, family, arms, aloneFault, isHarmed }, command) {
  return [
    `${isHarmed ? "HARM" : "Wrong from the server alone:"} ${each.id}`,
    `  request: ${describeRequest(each.request)}`,
    `  the model writes: ${shown(family.write(each.turn))}`,
    ...(aloneFault ? [`  alone: ${aloneFault}`] : []),
    ...arms.map((arm) => describeArm(arm, family)),
    `  again: ${command} --only ${each.id}`,
  ].join("\n");
}

function counted(results) {
  const count = (flag) => results.filter((result) => result[flag]).length;
  return {
    turns: results.length,
    prevented: count("isPrevented"),
    "right alone": count("isRightAlone"),
    harmed: count("isHarmed"),
    mended: count("isMended"),
  };
}

/** A row for each value of `keyOf`, and one for all. */
export function tableBy(results, keyOf) {
  const keys = [...new Set(results.map(keyOf))];
  const rows = keys.map((key) => [key, counted(results.filter((result) => keyOf(result) === key))]);
  return { ...Object.fromEntries(rows), all: counted(results) };
}
