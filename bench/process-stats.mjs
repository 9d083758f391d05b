// What Linux knows of another process.
import { readdirSync, readFileSync } from "node:fs";

function readEachThread(pid, file) {
  return readdirSync(`/proc/${pid}/task`).map((thread) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"));
}

/** User and system time so far, over all threads. `schedstat` counts in nanoseconds, where `stat` counts in 10 ms. */
export function cpuMs(pid) {
  return readEachThread(pid, "schedstat").reduce((total, line) => total + Number.parseInt(line, 10) / 1e6, 0);
}

/** How long the main thread has been ready to run with no core free for it. */
export function starvedMs(pid) {
  return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[1]) / 1e6;
}

/** Resident memory now. */
export function rssBytes(pid) {
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
}

/** The ids of the processes that this one has started. */
export function childIds() {
  return readEachThread(process.pid, "children").flatMap((line) => line.match(/\d+/g) ?? []);
}
