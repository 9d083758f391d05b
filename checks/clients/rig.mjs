// What each job of the check runs in: the real Worker before a scripted origin, and a home that is thrown away.
import { importSource } from "../../scripts/import-source.mjs";
import { Sandbox } from "./sandbox.mjs";

await import("../../scripts/build.mjs");
export const { startEdge, GPT_OSS, KEY } = await importSource("test/support/edge.ts");
export const { answer, call, preamble, think, NEXT } = await importSource("test/support/harmony.ts");

/** Runs named checks in turn, prints how each went, and sets the exit code. `only` keeps those whose name has a word. */
export async function runChecks(checks, only = []) {
  const chosen = checks.filter(([name]) => only.every((word) => name.toLowerCase().includes(word.toLowerCase())));
  let failed = 0;
  for (const [name, check] of chosen) {
    try {
      const note = await check();
      console.log(`ok      ${name}${note ? `: ${note}` : ""}`);
    } catch (error) {
      failed++;
      console.log(`FAILED  ${name}\n${error.message}`);
    }
  }
  console.log(`${chosen.length - failed} of ${chosen.length} passed.`);
  process.exitCode = failed || !chosen.length ? 1 : 0;
}

/** A check that gets its own proxy, origin and sandbox. */
export function inRig(job, options) {
  return async () => {
    const edge = await startEdge(options);
    const sandbox = new Sandbox();
    try {
      return await job(edge, sandbox);
    } finally {
      sandbox.close();
      await edge.close();
    }
  };
}
