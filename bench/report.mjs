import { cpus, loadavg, release, totalmem, type } from "node:os";
import Table from "cli-table3";
import workerd from "workerd/package.json" with { type: "json" };
import { ROUTER } from "./start-router.mjs";

export function printMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`${cpus().length} × ${cpus()[0].model.trim()}, ${memory}, ${type()} ${release()}, load ${loadavg()[0]}`);
  console.log(`Node ${process.version}, workerd ${workerd.version}, ${ROUTER}`);
}

/** A figure, beside the most that it may be if there is such a limit. */
export function against(limit, figure, unit = "×", decimals = 2) {
  const verdict = figure <= limit ? ` ≤ ${limit}` : ` OVER ${limit}`;
  return `${figure.toFixed(decimals)}${unit}${limit === undefined ? "" : verdict}`;
}

export function printTable(title, head, rows) {
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows.map((row) => head.map((_, column) => row[column] ?? "")));
  console.log(`\n${title}\n${table}`);
}
