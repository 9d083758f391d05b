/** @import { Estimate } from "../../traffic/estimate.ts" */
/** @import { Failure, OriginReport, SideReport, TrafficReport } from "../../traffic/report.ts" */
/** @import { Child } from "./trace-view.js" */
import { addressOf } from "./address.js";
import { element } from "./dom.js";
import { errorSection, section } from "./trace-view.js";
import { busiestHour, chart } from "./traffic-chart.js";

const DEMO = "This is a demo. A scripted origin played these turns, faults and all, and their times are made up.";
const METHOD =
  "An observed turn counts as what the proxy would have done about it. Brackets are 95% intervals, which allow for turns of one conversation being alike.";
const MOST_NAMES = 6;

/** @type {(value: number) => string} */
const whole = (value) => Math.round(value).toLocaleString("en");
/** @type {(value: number) => string} */
const percent = (value) => `${(100 * value).toFixed(1)}%`;
/** @type {(value: number) => string} */
const seconds = (value) => `${(value / 1000).toFixed(2)} s`;
/** @type {(value: number) => string} */
const tenths = (value) => value.toFixed(1);

/** @type {[label: string, cell: (side: SideReport) => Child[], result?: string][]} */
const ROWS = [
  ["Turns", ({ turns }) => [whole(turns)]],
  ["Clean", ({ shares }) => figure(shares.clean, percent), "clean"],
  ["Mended", ({ shares }) => figure(shares.mended, percent), "mended"],
  ["Rescued", ({ shares }) => figure(shares.rescued, percent), "rescued"],
  ["Failed", ({ shares }) => figure(shares.failed, percent), "failed"],
  ["Reached the client broken", ({ shares }) => figure(shares.spoiled, percent)],
  ["Cached share of prompts", ({ cached }) => (cached?.value ? figure(cached, percent) : ["none reported"])],
  ["Wasted tokens", ({ wastedTokens }) => [whole(wastedTokens)]],
  ["Wasted tokens a turn", ({ wastedPerTurn }) => figure(wastedPerTurn, tenths)],
  ["Time a turn", ({ durationMs }) => figure(durationMs, seconds)],
  ["Commonest faults", faultsOf],
];

/**
 * @param {TrafficReport} report
 * @returns {HTMLElement[]}
 */
export function trafficView({ isDemo, problem, since, models, failures, origins }) {
  const note = models.length ? METHOD : "No turn has been served in the last 24 hours.";
  return [
    ...(isDemo ? [element("p", { className: "hint" }, [DEMO])] : []),
    problem ? errorSection(problem, "") : element("p", { className: "notes" }, [note]),
    ...models.map((model) => modelSection(model, since)),
    ...(problem ? [] : [failuresSection(failures)]),
    originsSection(origins),
  ];
}

/**
 * @param {TrafficReport["models"][number]} report
 * @param {number} since
 * @returns {HTMLElement}
 */
function modelSection({ model, observed, mended }, since) {
  const sides = Object.entries({ Observed: observed, Mended: mended }).flatMap(([title, side]) =>
    side ? { title, side } : [],
  );
  const most = busiestHour(sides.map(({ side }) => side));
  const charts = sides.map(({ title, side }) => chart(side, { title, since, most }));
  const rows = ROWS.map(([label, cell, result]) => [
    [result && element("span", { className: `result ${result}` }), label],
    ...sides.map(({ side }) => cell(side)),
  ]);
  const figures = table(["Side", ...sides.map(({ title }) => title)], rows);
  return section(model, "", [element("div", { className: "model" }, [element("div", {}, charts), figures])]);
}

/**
 * @param {Estimate | undefined} estimate
 * @param {(value: number) => string} print
 * @returns {Child[]}
 */
function figure(estimate, print) {
  if (!estimate) return ["–"];
  const { value, low, high } = estimate;
  const range = low === undefined || high === undefined ? "too few for an interval" : `${print(low)} to ${print(high)}`;
  return [print(value), " ", element("small", {}, [`(${range})`])];
}

/**
 * @param {SideReport} side
 * @returns {Child[]}
 */
function faultsOf({ names, refused }) {
  const counts = names.slice(0, MOST_NAMES).map(([name, count]) => `${name} ${whole(count)}`);
  if (refused) counts.push(`${whole(refused)} that the proxy would refuse`);
  return counts.length ? counts.map((count) => element("div", {}, [count])) : ["none"];
}

/**
 * @param {Failure[]} failures
 * @returns {HTMLElement}
 */
function failuresSection(failures) {
  const rows = failures.map(
    ({ time, request_id: id = "", captured, key, model, mode, origin, outcome, cause = {} }) => [
      [new Date(time).toLocaleTimeString()],
      [outcome, mode === "observed" ? element("small", {}, [" observed"]) : undefined],
      Object.entries(cause).map(([name, value]) => element("div", {}, [`${name}: ${value}`])),
      [model],
      [origin],
      [key],
      [element("code", {}, [captured ? element("a", { href: addressOf(id) }, [id]) : id])],
    ],
  );
  const heads = ["Time", "Error", "Cause", "Model", "Origin", "Key", "Request id"];
  const body = rows.length ? table(heads, rows) : element("p", { className: "notes" }, ["None."]);
  return section("Latest failures", rows.length ? "a captured turn's id opens its trace" : "", [body]);
}

/**
 * @param {OriginReport[]} origins
 * @returns {HTMLElement}
 */
function originsSection(origins) {
  const rows = origins.map(({ name, state, problem, models, generations, failures }) => [
    [name],
    [element("span", { className: `result ${state === "up" ? "clean" : "failed"}` }), state, problem && `: ${problem}`],
    [models.join(", ")],
    [whole(generations)],
    [whole(failures)],
  ]);
  return section("Origins", "", [table(["Origin", "Now", "Models", "Generations", "Failures"], rows)]);
}

/**
 * A wide table scrolls, so the keyboard must be able to reach it.
 *
 * @param {string[]} heads
 * @param {Child[][][]} rows The first cell of each is its heading.
 * @returns {HTMLElement}
 */
function table(heads, rows) {
  const head = element(
    "tr",
    {},
    heads.map((text) => element("th", { scope: "col" }, [text])),
  );
  const body = rows.map(([first, ...cells]) =>
    element("tr", {}, [element("th", { scope: "row" }, first), ...cells.map((cell) => element("td", {}, cell))]),
  );
  const made = element("table", {}, [element("thead", {}, [head]), element("tbody", {}, body)]);
  return element("div", { className: "table", tabIndex: 0 }, [made]);
}
