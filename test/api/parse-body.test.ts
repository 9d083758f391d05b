import { expect, test, vi } from "vitest";
import * as z from "zod";

vi.mock("zod", async (importOriginal) => {
  const zod = await importOriginal();
  return { ...zod, compile: vi.fn((schema) => zod.compile(schema, { strict: true })) };
});

// Otherwise zod would quietly interpret a schema with a feature that it cannot compile.
test.each(["chat", "responses", "messages"])("the %s request's schema compiles", async (api) => {
  z.compile.mockClear();
  await import(`../../src/api/${api}/request.ts`);
  expect(z.compile).toHaveReturnedTimes(1);
});
