/** @import { TrafficReport } from "../../traffic/report.ts" */
import { byId } from "./dom.js";
import { operatorKey } from "./key.js";
import { errorSection } from "./trace-view.js";
import { trafficView } from "./traffic-view.js";

const REFRESH_MS = 30_000;

const status = byId("traffic-status", HTMLParagraphElement);
const output = byId("traffic-report", HTMLDivElement);

let loading = new AbortController();
let timer = 0;

/**
 * Loads the totals and keeps them fresh, or stops doing so.
 *
 * @param {boolean} isShown
 * @returns {void}
 */
export function showTraffic(isShown) {
  loading.abort();
  loading = new AbortController();
  clearTimeout(timer);
  if (isShown) void load(loading.signal);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function load(signal) {
  output.ariaBusy = "true";
  try {
    /** @type {TrafficReport} */
    const report = await operatorKey.ask("traffic/totals", { signal });
    output.replaceChildren(...trafficView(report));
    status.textContent = `The last 24 hours, as of ${new Date().toLocaleTimeString()}`;
    timer = setTimeout(() => load(signal), REFRESH_MS);
  } catch (error) {
    if (signal.aborted) return;
    output.replaceChildren(errorSection(error instanceof Error ? error.message : String(error), ""));
    status.textContent = "";
  }
  output.ariaBusy = "false";
}

byId("traffic-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  showTraffic(true);
});
