import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listInputItems } from "../../../src/api/responses/index.ts";

test("the input of a response that was stored in format version 1 is listed", async () => {
  const sql = readFileSync(new URL("../../memory/version-1.sql", import.meta.url), "utf8");
  const rows = [...sql.matchAll(/\('(resp_[^']+)', 0, CAST\('(.*)' AS BLOB\)\)/g)];
  const records = new Map(rows.map(([, id, json]) => [id, { id, value: JSON.parse(json) }]));
  const reply = await listInputItems(`resp_${"2".repeat(32)}`, {}, { store: { read: async () => records } });
  expect((await reply.json()).data).toEqual([
    {
      id: `msg_${"2".repeat(32)}in0`,
      type: "message",
      role: "user",
      status: "completed",
      content: [{ type: "input_text", text: "An old question." }],
    },
  ]);
});
