import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { against, printTable } from "../report.mjs";

const MAX_KILOBYTES = 1100;

/** The size of the Worker as `serve` runs it, and as wrangler would upload it. */
export function bundle({ dist }) {
  const outdir = mkdtempSync(join(tmpdir(), "harmony-edge-bench-"));
  execFileSync("npx", ["wrangler", "deploy", "--dry-run", "--outdir", outdir], {
    cwd: new URL("../..", import.meta.url),
    // The banner comes with a look for updates.
    env: { ...process.env, WRANGLER_HIDE_BANNER: "true", WRANGLER_SEND_METRICS: "false" },
  });
  const files = { serve: join(dist, "served.js"), "wrangler deploy": join(outdir, "index.js") };
  const rows = Object.entries(files).map(([name, file]) => {
    const bytes = readFileSync(file);
    return [name, against(MAX_KILOBYTES, bytes.length / 1000, "", 0), Math.round(gzipSync(bytes).length / 1000)];
  });
  rmSync(outdir, { recursive: true });
  printTable("The Worker's bundle", ["", "kB", "gzipped"], rows);
}
