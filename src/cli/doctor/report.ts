import Table from "cli-table3";
import type { Estimate } from "../../traffic/estimate.ts";
import type { Change, RunSummary, TaskChange } from "./change.ts";
import { type ArmSummary, type Comparison, type Share, SIGNIFICANT } from "./compare.ts";
import type { Finding } from "./finding.ts";
import { FAULTS } from "./judge.ts";
import { ARMS, type Arm } from "./run-trials.ts";

const ERRORS_SHOWN = 3;
const NONE = "-";

/** The checks, one to a line, each with what to change below it. */
export function formatFindings(findings: Finding[]): string {
  const lines = findings.flatMap(({ status, check, detail, advice }) => {
    const label = `${status.padEnd(6)}${check.padEnd(16)}`;
    return [label + detail, ...(advice ? [`${" ".repeat(label.length)}→ ${advice}`] : [])];
  });
  return lines.join("\n");
}

/** The two arms side by side, and what that does and does not show. */
export function formatComparison({ arms, addedMs, tasks, cautions }: Comparison): string {
  if (!arms) return [...cautions, "Nothing is left to compare."].join("\n");
  const repairs = Object.entries(arms.proxy.repairs).map(([name, count]) => `${name} ${count}`);
  return [
    formatTable(arms),
    "Brackets hold 95% intervals. Times and tokens are medians of the requests that were well-formed both ways.",
    "",
    `Time that the proxy adds to a turn, in ms: ${formatEstimate(addedMs)}`,
    `Repairs: ${repairs.join(", ") || "none"}`,
    ...ARMS.flatMap((arm) => formatErrors(arm, arms[arm])),
    "",
    conclusionOf(tasks),
    ...cautions,
  ].join("\n");
}

function formatTable(arms: Record<Arm, ArmSummary>): string {
  const table = tableOf(["", "Straight at the origin", "Through the proxy"]);
  function addRow(title: string, cell: (summary: ArmSummary) => string | number): void {
    table.push([title, ...ARMS.map((arm) => cell(arms[arm]))]);
  }
  addRow("Well-formed turns", ({ wellFormed }) => formatShare(wellFormed));
  for (const [fault, title] of Object.entries(FAULTS)) {
    if (ARMS.some((arm) => arms[arm].faults[fault])) addRow(`  not: ${title}`, ({ faults }) => faults[fault] ?? 0);
  }
  addRow("Right calls", ({ rightCalls }) => formatShare(rightCalls));
  addRow("Right answers", ({ rightAnswers }) => formatShare(rightAnswers));
  addRow("Follow-ups", ({ followUps }) => followUps);
  addRow("First token, ms", ({ firstTokenMs }) => formatEstimate(firstTokenMs));
  addRow("Whole turn, ms", ({ totalMs }) => formatEstimate(totalMs));
  addRow("Output tokens", ({ outputTokens }) => formatEstimate(outputTokens));
  return table.toString();
}

/** This run beside a saved one, with each task and check that changed. */
export function formatChange({ saved, now, better, worse, pValue, checks, cautions }: Change): string {
  const table = tableOf(["Through the proxy", "Saved", "Now"]);
  function addRow(title: string, cell: (summary: RunSummary) => string | number): void {
    table.push([title, cell(saved), cell(now)]);
  }
  function addTask(way: string, change: TaskChange): void {
    table.push([
      `  ${way}: ${change.task}`,
      ...[change.saved, change.now].map(({ count, total }) => `${count}/${total}`),
    ]);
  }
  addRow("Well-formed turns", ({ wellFormed }) => formatShare(wellFormed));
  addRow("Right turns", ({ right }) => formatShare(right));
  for (const change of worse) addTask("worse", change);
  for (const change of better) addTask("better", change);
  addRow("Follow-ups", ({ wellFormed, followUps }) => (wellFormed ? followUps : NONE));
  addRow("Whole turn, ms", ({ totalMs }) => formatEstimate(totalMs));
  for (const change of checks) table.push([`The ${change.check} check`, change.saved, change.now]);
  const counts = `Since the saved run, ${better.length} tasks went better and ${worse.length} worse`;
  return [table.toString(), `${counts} (sign test, p = ${pValue.toPrecision(2)}).`, ...cautions].join("\n");
}

function tableOf(head: string[]): Table.Table {
  return new Table({ head, style: { head: [], border: [], compact: true } });
}

function formatShare(share: Share | undefined): string {
  return share ? `${share.count}/${share.total}  ${formatEstimate(share, 100, "%")}` : NONE;
}

function formatEstimate(estimate: Estimate | undefined, scale = 1, unit = ""): string {
  if (!estimate) return NONE;
  const { value, low, high } = estimate;
  const interval =
    low === undefined || high === undefined ? "too few" : `${Math.round(low * scale)} to ${Math.round(high * scale)}`;
  return `${Math.round(value * scale)}${unit} [${interval}]`;
}

function formatErrors(arm: Arm, { errors }: ArmSummary): string[] {
  const commonest = Object.entries(errors).slice(0, ERRORS_SHOWN);
  return commonest.map(([message, count]) => `Error from the ${arm} (${count}): ${message}`);
}

function conclusionOf({ better, worse, pValue }: Comparison["tasks"]): string {
  const counts = `Through the proxy, ${better} tasks went better and ${worse} worse (sign test, p = ${pValue.toPrecision(2)})`;
  if (pValue > SIGNIFICANT) return `${counts}: no clear difference.`;
  return `${counts}: the proxy ${better > worse ? "helps" : "does harm"} here.`;
}
