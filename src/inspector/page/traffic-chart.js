/** @import { SideReport } from "../../traffic/report.ts" */
/** @import { Result } from "../../traffic/result.ts" */
import { element } from "./dom.js";

const HOUR_MS = 3_600_000;
/** @type {Result[]} From the foot of a bar to its top. */
const RESULTS = ["clean", "mended", "rescued", "failed"];

/**
 * The most turns in any hour of these sides, so that their charts share a scale.
 *
 * @param {SideReport[]} sides
 * @returns {number}
 */
export function busiestHour(sides) {
  const totals = sides.flatMap(({ hours }) => hours.map((hour) => RESULTS.reduce((sum, name) => sum + hour[name], 0)));
  return Math.max(1, ...totals);
}

/**
 * A stacked bar for each hour. The table beside it has the same turns as text.
 *
 * @param {SideReport} side
 * @param {{ title: string, since: number, most: number }} frame
 * @returns {HTMLElement}
 */
export function chart({ hours }, { title, since, most }) {
  /** @type {(at: number) => string} */
  const timeOf = (at) => new Date(since + at * HOUR_MS).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  const bars = hours.map((hour, at) => {
    const parts = RESULTS.filter((name) => hour[name]).map((name) => {
      const part = element("div", { className: `result ${name}` });
      part.style.height = `${(100 * hour[name]) / most}%`;
      return part;
    });
    const counts = RESULTS.map((name) => `${hour[name]} ${name}`).join(", ");
    return element("div", { title: `${timeOf(at)}: ${counts}` }, parts);
  });
  const marks = [0, 6, 12, 18].map((at) => element("small", {}, [timeOf(at)]));
  return element("figure", {}, [
    element("figcaption", {}, [title, " ", element("small", {}, [`turns an hour, 0 to ${most.toLocaleString("en")}`])]),
    element("div", { className: "bars", role: "img", ariaLabel: `${title}: turns in each of the last 24 hours` }, bars),
    element("div", { className: "axis" }, marks),
  ]);
}
