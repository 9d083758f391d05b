import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/**
 * Imports one of the project's TypeScript files, by its path from the root, which Node 20 cannot do itself. The bundle
 * stands for a moment beside its source, so that packages and `import.meta.url` resolve as they would there.
 */
export async function importSource(path) {
  const source = new URL(`../${path}`, import.meta.url);
  const bundle = new URL(`.${randomUUID()}.mjs`, source);
  const files = { entryPoints: [fileURLToPath(source)], outfile: fileURLToPath(bundle) };
  await build({ ...files, bundle: true, format: "esm", platform: "node", packages: "external" });
  try {
    return await import(bundle);
  } finally {
    await rm(bundle);
  }
}
