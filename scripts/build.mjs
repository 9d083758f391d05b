// Bundles the Worker, the command and the package's exports into dist/.
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const common = {
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  bundle: true,
  format: "esm",
  target: "es2023",
  outdir: "dist",
  write: false,
  loader: { ".html": "text", ".css": "text", ".txt": "text" },
};

const targets = [
  // What workerd runs, under Miniflare and under `serve`: each is one module with all that it needs.
  {
    entryPoints: { worker: "src/index.ts", served: "src/server/served.ts" },
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
    // Names are kept, and lines are short, so that a logged stack can still be read.
    minifyWhitespace: true,
    lineLimit: 120,
  },
  { entryPoints: { cli: "src/cli/main.ts" }, platform: "node", packages: "external" },
  // The exports leave their dependencies to the user's bundler, so that a Worker has one copy of Hono.
  { entryPoints: { index: "src/index.ts", harmony: "src/harmony/index.ts" }, packages: "external" },
];

for (const { outputFiles } of await Promise.all(targets.map((target) => build({ ...common, ...target })))) {
  for (const { path, contents } of outputFiles) {
    // A server that is starting from dist/ at this moment must never read half a file.
    const draft = `${path}.${process.pid}`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, contents, { mode: path.endsWith("cli.js") ? 0o755 : 0o644 });
    await rename(draft, path);
  }
}
