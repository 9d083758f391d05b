// Counts what the model did after the looping histories, for each way of telling it.
import { signTest } from "./doctor.mjs";
import { FIRM_FROM } from "./loop-histories.mjs";
import { formatTable, share } from "./report.mjs";

const OUTCOMES = ["new call", "answer", "repeat", "fault"];

const movesOn = ({ outcome }) => outcome === "new call" || outcome === "answer";
const makesCall = ({ outcome }) => outcome === "new call" || outcome === "repeat";

function formatPart(title, results, ways, [aim, meetsAim]) {
  if (!results.length) return [];
  const untold = new Map(results.filter(({ way }) => way === ways[0]).map((each) => [each.task, meetsAim(each)]));
  const rows = ways.map((way) => {
    const own = results.filter((result) => result.way === way);
    const counts = OUTCOMES.map((name) => own.filter(({ outcome }) => outcome === name).length);
    const better = own.filter((each) => meetsAim(each) && !untold.get(each.task)).length;
    const worse = own.filter((each) => !meetsAim(each) && untold.get(each.task)).length;
    const change = `${better} better, ${worse} worse (p = ${signTest(better, worse).toPrecision(2)})`;
    return [way, share(own, meetsAim), ...counts, way === ways[0] ? "" : change];
  });
  return formatTable([[title, aim, ...OUTCOMES, `against ${ways[0]}`], ...rows]);
}

/** Markdown tables that set each of the `ways` against the first. Brackets hold 95% intervals. */
export function formatLoops(results, ways) {
  const stuck = results.filter(({ isPolling }) => !isPolling);
  const moving = ["moves on", movesOn];
  const parts = [
    ["Stuck", stuck, moving],
    ["… at the first note", stuck.filter(({ stale }) => stale < FIRM_FROM), moving],
    ["… at the firm note", stuck.filter(({ stale }) => stale >= FIRM_FROM), moving],
    ["Rightly polling", results.filter(({ isPolling }) => isPolling), ["makes a call", makesCall]],
  ];
  return parts.flatMap(([title, some, aim]) => formatPart(title, some, ways, aim)).join("\n\n");
}
