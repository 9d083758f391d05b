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

test("a list of wrong entries is read no further than the first", async () => {
  const { parseBody, requestSchema } = await import("../../src/api/parse-body.ts");
  const read = vi.fn((value) => value);
  const schema = requestSchema({ list: z.array(z.preprocess(read, z.string())) });
  expect(() => parseBody(schema, { list: Array(1000).fill(0) })).toThrow("list[0]");
  expect(read.mock.calls.length).toBeLessThan(5);
});
