import { expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { RUNTIME } from "../../../src/cli/service/workerd.ts";

test("the local runtime is the one that wrangler.toml deploys", () => {
  const config = unstable_readConfig({ config: "wrangler.toml" });
  const sqliteClasses = config.migrations.flatMap((migration) => migration.new_sqlite_classes);
  const objects = config.durable_objects.bindings.map(({ name, class_name: className }) => [
    name,
    { className, useSQLite: sqliteClasses.includes(className) },
  ]);
  expect(RUNTIME).toEqual({
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    durableObjects: Object.fromEntries(objects),
  });
});
