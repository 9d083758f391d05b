import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { childIds } from "./process-stats.mjs";

export const BUNDLE = new URL("../dist/worker.js", import.meta.url);

/** The runtime settings of `npm start`. Node 20 cannot import TypeScript, so they are compiled first. */
async function loadRuntime() {
  const source = new URL("../src/cli/start-worker.ts", import.meta.url);
  const compiled = new URL(`../.cache/bench/start-worker.mjs`, import.meta.url);
  const paths = { entryPoints: [fileURLToPath(source)], outfile: fileURLToPath(compiled) };
  await build({ ...paths, bundle: true, format: "esm", platform: "node", packages: "external" });
  return (await import(compiled)).RUNTIME;
}

const { durableObjects, ...runtime } = await loadRuntime();

/**
 * Runs one Worker in a workerd process of its own. `url` is the Worker's own socket unless `isRouted`: Miniflare's
 * routing Worker is no part of a deployment, and its cost lowers every ratio to passthrough.
 */
export async function startWorkerd({ script, settings, hasStorage, isRouted, inspectorPort, log = () => {} }) {
  const others = childIds();
  const miniflare = new Miniflare({
    ...runtime,
    ...(hasStorage && { durableObjects }),
    name: "measured",
    modules: [{ type: "ESModule", path: "worker.js", contents: await readFile(script, "utf8") }],
    bindings: settings,
    host: "127.0.0.1",
    unsafeDirectSockets: [{ host: "127.0.0.1" }],
    inspectorPort,
    cf: false,
    handleRuntimeStdio(stdout, stderr) {
      for (const input of [stdout, stderr]) createInterface({ input }).on("line", log);
    },
  });
  const { origin } = await (isRouted ? miniflare.ready : miniflare.unsafeGetDirectURL());
  return { url: origin, pid: childIds().find((id) => !others.includes(id)), close: () => miniflare.dispose() };
}
