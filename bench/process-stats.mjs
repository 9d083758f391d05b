// What Linux knows of another process.
import { readdirSync, readFileSync } from "node:fs";

function readEachThread(pid, file) {
  return readdirSync(`/proc/${pid}/task`).map((thread) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"));
}

/** User and system time so far, of a process and its children. `schedstat` counts in nanoseconds, and `stat` in 10 ms. */
export function cpuMs(pid) {
  const own = readEachThread(pid, "schedstat").map((line) => Number.parseInt(line, 10) / 1e6);
  return [...own, ...childIds(pid).map(cpuMs)].reduce((total, ms) => total + ms);
}

/** How long the main threads of a process and its children have been ready to run with no core free for them. */
export function starvedMs(pid) {
  const own = Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[1]) / 1e6;
  return childIds(pid).reduce((total, child) => total + starvedMs(child), own);
}

/** Resident memory now. */
export function rssBytes(pid) {
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
}

/** The ids of the processes that one has started. */
export function childIds(pid = process.pid) {
  return readEachThread(pid, "children").flatMap((line) => line.match(/\d+/g) ?? []);
}
