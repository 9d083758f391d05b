// The tools and the answer format that the generated requests declare.
import { object, tool } from "../vllm/turns.mjs";

const TEXT = { type: "string" };

/** Integers that a double would round. */
export const SHARDS = [1234567890123456789n, 9007199254740993n];

export const TOOLS = [
  tool("clock", object({})),
  tool("weather", object({ city: TEXT, days: { type: "integer" } }, ["city"])),
  tool("run_shell", object({ command: TEXT })),
  tool("write_file", object({ path: TEXT, text: TEXT })),
  tool("edit_file", object({ path: TEXT, old_text: TEXT, new_text: TEXT })),
  tool("open_shard", object({ shard: { type: "integer", enum: SHARDS } })),
  tool(
    "update_ticket",
    object(
      {
        id: { type: "integer" },
        assignee: { type: "string", description: "A login, or null to unassign." },
        due: { type: "string", default: null },
        parent: { type: ["integer", "null"] },
        estimate: { anyOf: [{ type: "number" }, { type: "null" }] },
        labels: { type: "array", items: TEXT },
        urgent: { type: "boolean" },
      },
      ["id"],
    ),
  ),
];

export const REPORT_FORMAT = {
  type: "json_schema",
  json_schema: {
    name: "report",
    schema: object({ summary: TEXT, count: { type: "integer" }, notes: { type: "array", items: TEXT } }),
  },
};
