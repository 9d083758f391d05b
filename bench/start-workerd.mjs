import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Miniflare } from "miniflare";
import { importSource } from "../scripts/import-source.mjs";
import { childIds } from "./process-stats.mjs";

export const BUNDLE = new URL("../dist/worker.js", import.meta.url);

const { durableObjects, ...runtime } = (await importSource("src/cli/service/workerd.ts")).RUNTIME;

/** Runs one Worker in a workerd process of its own. `url` is its own socket, as under `serve`, not Miniflare's router. */
export async function startWorkerd({ script, settings, hasStorage, inspectorPort, log = () => {} }) {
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
  const { origin } = await miniflare.unsafeGetDirectURL();
  return { url: origin, pid: childIds().find((id) => !others.includes(id)), close: () => miniflare.dispose() };
}
