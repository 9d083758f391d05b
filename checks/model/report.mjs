// Sets the results of a run beside vLLM alone, and beside the baseline.
import { median, rate, signTest } from "./doctor.mjs";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const turnsOf = (results) => results.flatMap(({ turns }) => turns);
const total = (turns, figure) => sum(turns.map((turn) => turn[figure]));
const isRescued = ({ generations }) => generations > 1;

/** How many pass, of how many, with the 95% interval. */
export function share(items, passes) {
  if (!items.length) return "";
  const count = items.filter(passes).length;
  const { low, high } = rate(count, items.length);
  return `${count}/${items.length} [${Math.round(100 * low)}–${Math.round(100 * high)}%]`;
}

function middle(numbers) {
  const { value = "", low, high } = median(numbers) ?? {};
  return low === undefined ? `${value}` : `${value} [${low}–${high}]`;
}

const right = (results) => share(results, ({ isRight }) => isRight);
const ofTurns = (describe) => (results) => describe(turnsOf(results));
const inGroup = (name) => (results) => right(results.filter(({ group }) => group === name));
const served = (turns) => turns.filter(({ generations }) => generations);

const ROWS = {
  "Well-formed turns": ofTurns((turns) => share(turns, ({ fault }) => !fault)),
  "Cut by the limit": ofTurns((turns) => turns.filter(({ fault }) => fault === "cut").length),
  "Other faults": ofTurns((turns) => {
    const faults = turns.flatMap(({ fault }) => (fault && fault !== "cut" ? fault : []));
    const counted = [...new Set(faults)]
      .sort()
      .map((name) => `${faults.filter((each) => each === name).length} ${name}`);
    return counted.join(", ") || "none";
  }),
  "Right results": right,
  "… the doctor's tasks": inGroup("doctor"),
  "… that need thinking": inGroup("thinking"),
  "… under a small budget": inGroup("budget"),
  "… with the origin killed": inGroup("killed"),
  "… a job": inGroup("job"),
  "… a short job": inGroup("short-job"),
  "… held out": inGroup("held-out"),
  "Origins killed": ofTurns((turns) => turns.filter(({ isKilled }) => isKilled).length),
  Generations: ofTurns((turns) => total(turns, "generations")),
  "Output tokens": ofTurns((turns) => total(turns, "sampled")),
  "… median of a turn": ofTurns((turns) => middle(served(turns).map(({ sampled }) => sampled))),
  "Wasted tokens": ofTurns((turns) => total(turns, "wasted")),
  "Rescued turns": ofTurns((turns) => turns.filter(isRescued).length),
  "… their wasted tokens": ofTurns((turns) => total(turns.filter(isRescued), "wasted")),
  "… median of a turn ": ofTurns((turns) => middle(turns.filter(isRescued).map(({ wasted }) => wasted))),
};

/** The first row is the head. */
export function formatTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const line = (row) => `| ${row.map((cell, column) => String(cell).padEnd(widths[column])).join(" | ")} |`;
  return [rows[0], widths.map((width) => "-".repeat(width)), ...rows.slice(1)].map(line).join("\n");
}

/** The same task in two lists of results. */
function pairUp(these, those) {
  return these.flatMap((one) => those.filter(({ task }) => task === one.task).map((other) => [one, other]));
}

/** A task and its variants share their text, so the test counts them as one. */
function compareRight(name, pairs) {
  const gains = new Map();
  for (const [one, other] of pairs) {
    const [family] = one.task.split("/");
    gains.set(family, (gains.get(family) ?? 0) + one.isRight - other.isRight);
  }
  const better = [...gains.values()].filter((gain) => gain > 0).length;
  const worse = [...gains.values()].filter((gain) => gain < 0).length;
  return `Against ${name}: ${better} tasks better, ${worse} worse (p = ${signTest(better, worse).toPrecision(2)}).`;
}

function compareWaste(pairs) {
  const rescued = pairs.filter(([, before]) => before.turns.some(isRescued));
  const wasted = (side) => total(turnsOf(rescued.map((pair) => pair[side])), "wasted");
  return `Wasted tokens in the ${rescued.length} cases that the baseline rescued: ${wasted(0)}, against its ${wasted(1)}.`;
}

function formatSetUp(name, results, baseline, { samples, tokenizeCalls }) {
  const pick = (list, setUp, arm) => list.filter((result) => result.setUp === setUp && result.arm === arm);
  const proxy = pick(results, name, "proxy");
  const origin = pick(results, name, "origin");
  const pairs = pairUp(proxy, pick(baseline, name, "proxy"));
  const columns = { "vLLM alone": origin, "Through the proxy": proxy };
  const lines = [compareRight("vLLM alone", pairUp(proxy, origin))];
  const best = pick(results, "both-parsers", "origin");
  if (name !== "both-parsers" && best.length) lines.push(compareRight("vLLM with both parsers", pairUp(proxy, best)));
  if (pairs.length) {
    columns["The baseline's proxy"] = pairs.map(([, before]) => before);
    lines.push(compareRight("the baseline", pairs), compareWaste(pairs));
  }
  lines.push(
    `Counted apart: ${samples} samples of one token, and ${tokenizeCalls} calls of /tokenize for samples and turns.`,
  );
  const rows = Object.entries(ROWS).map(([row, describe]) => [row, ...Object.values(columns).map(describe)]);
  return `${formatTable([[name, ...Object.keys(columns)], ...rows])}\n\n${lines.join("\n")}\n`;
}

/** A Markdown table for each set-up. Brackets hold 95% intervals. */
export function formatReport(results, baseline, asides) {
  const setUps = [...new Set(results.map(({ setUp }) => setUp))].sort();
  return setUps.map((name) => formatSetUp(name, results, baseline, asides[name])).join("\n");
}
