import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { afterAll } from "vitest";
import { QUESTION, RESULT } from "../clients/loop.ts";
import { GPT_OSS, KEY } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";

/** A folder that lasts for one test file. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "harmony-edge-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Builds probe-worker.js, and gives the path to start an edge from. */
export function probeBundle() {
  const outfile = join(temporaryFolder(), "worker.js");
  const entryPoints = [fileURLToPath(new URL("probe-worker.js", import.meta.url))];
  buildSync({ entryPoints, outfile, bundle: true, format: "esm", external: ["cloudflare:*"] });
  return outfile;
}

/** The side door to the test key's object. */
export function probe(edge) {
  const owner = createHash("sha256").update(KEY).digest("hex");
  const send = async (order) => (await edge.post("/probe", { owner, ...order })).json();
  return {
    sql: (sql) => send({ sql }),
    sweep: () => send({ sweep: true }),
    /** The calls to storage that have finished since the last look. */
    calls: () => send({}),
    setFault: (fault) => send({ fault }),
    /** How long the records that are written from now on last. */
    setTtl: (ttlSeconds) => send({ ttlSeconds }),
    /** The ids of all that has been written, by any key. */
    written: () => send({ written: true }),
    /** Those of some records that can be read. */
    held: async (ids) => (await send({ read: [...new Set(ids)] })).map(({ id }) => id),
    ids: async () => (await send({ sql: "SELECT id FROM records ORDER BY rowid" })).map(({ id }) => id),
  };
}

/** Asks Chat for the next step of a loop whose calls so far have `ids`, as a client that drops reasoning does. */
export async function chatStep(edge, ids, { key = KEY, after = [], ...fields } = {}) {
  const steps = ids.flatMap((id) => [
    { role: "assistant", tool_calls: [{ id, function: { name: "get_weather", arguments: '{"city":"Oslo"}' } }] },
    { role: "tool", tool_call_id: id, content: RESULT },
  ]);
  const messages = [{ role: "user", content: QUESTION }, ...steps, ...after];
  const body = { model: GPT_OSS, tools: [WEATHER], messages, ...fields };
  const response = await edge.post("/v1/chat/completions", body, { headers: { authorization: `Bearer ${key}` } });
  if (!response.ok) throw new Error(await response.text());
  const { message } = (await response.json()).choices[0];
  return { id: message.tool_calls?.[0].id, content: message.content, ...edge.origin.asks.at(-1) };
}
