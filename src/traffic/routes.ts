import { Hono } from "hono";
import { readSetting } from "../config/settings.ts";
import type { Counts } from "../memory/backend.ts";
import { requireOperatorOrLocal } from "../server/auth.ts";
import type { AppContext, AppEnv } from "../server/env.ts";
import { GUARDS } from "../server/guards.ts";
import { captureStore, trafficStore } from "../server/stores.ts";
import { TurnError } from "../turn/error.ts";
import { findCapture } from "./capture.ts";
import { DaySums, hoursUpTo } from "./day-sums.ts";
import { fillDemo } from "./demo.ts";
import type { Failure, TrafficReport } from "./report.ts";
import { tableAt } from "./tally.ts";

const NO_STORAGE = "Totals are kept in storage, which is off.";

/** What the Traffic page reads, under `/traffic`. The page itself is a view of the inspector's. */
export const traffic = new Hono<AppEnv>()
  .use("*", async (c, next) => (readSetting(c.env, "INSPECTOR") === false ? c.notFound() : next()))
  .get("/", (c) =>
    c.redirect(`${new URL(c.req.url).pathname.replace(/\/*traffic\/*$/i, "").replace(/^\/*/, "/")}#traffic`),
  )
  .get("/totals", ...GUARDS, requireOperatorOrLocal, async (c) => unstored(await reportFor(c)))
  .get("/captures/:id", ...GUARDS, requireOperatorOrLocal, async (c) =>
    unstored(await findCapture(captureStore(c), (c.req.param("id") ?? "").trim().toLowerCase())),
  );

function unstored(answer: object): Response {
  return Response.json(answer, { headers: { "cache-control": "no-store" } });
}

async function reportFor(c: AppContext): Promise<TrafficReport> {
  const { pool } = c.get("deployment");
  const hours = hoursUpTo(Date.now());
  const since = hours[0] ?? 0;
  const [{ sums, entries, problem }] = await Promise.all([
    totalsOf(c, hours),
    pool.checkHealth((work) => c.executionCtx.waitUntil(work)),
  ]);
  const day = new DaySums(sums);
  const failures = entries.map((entry): Failure => JSON.parse(entry)).filter(({ time }) => time >= since);
  const origins = pool.members.map(({ client: { name }, state, listError, models = [] }) => ({
    name,
    state,
    problem: listError?.message,
    models: models.map(({ id }) => id),
    ...day.ofOrigin(name),
  }));
  const isDemo = c.env.SERVE_HOST?.isDemo ?? false;
  return { isDemo, problem, since, models: day.models, failures: failures.sort((a, b) => b.time - a.time), origins };
}

/** The origins' health is worth showing even when the store is down. */
async function totalsOf(
  c: AppContext,
  hours: number[],
): Promise<{ sums: Counts[]; entries: string[]; problem?: string }> {
  const ledger = trafficStore(c);
  if (!ledger) return { sums: [], entries: [], problem: NO_STORAGE };
  try {
    await c.get("deployment").tally.write(ledger);
    if (c.env.SERVE_HOST?.isDemo) await fillDemo(c, ledger, hours);
    return await ledger.totals(hours.map(tableAt));
  } catch (thrown) {
    if (!(thrown instanceof TurnError)) throw thrown;
    return { sums: [], entries: [], problem: thrown.message };
  }
}
