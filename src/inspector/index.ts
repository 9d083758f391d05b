import { Hono } from "hono";
import { every } from "hono/combine";
import { readSetting } from "../config/settings.ts";
import { text } from "../config/values.ts";
import type { AppContext, AppEnv } from "../server/env.ts";
import { GUARDS, KEY_GUARDS } from "../server/guards.ts";
import { EXAMPLES } from "./examples.ts";
import { page, pageFile } from "./page-files.ts";
import { limitReplay, replayOutput } from "./replay.ts";
import { runRequest } from "./run.ts";

/** The inspector's page at `/`, and its routes under `/inspector`. */
export function inspector(): Hono<AppEnv> {
  const keyed = every(...KEY_GUARDS);
  return new Hono<AppEnv>()
    .get("/", (c, next) => (isOn(c) ? page(c.req.url) : next()))
    .use("/inspector/*", async (c, next) => (isOn(c) ? next() : c.notFound()))
    .get("/inspector/:file", (c) => serveFile(c, c.req.param("file")))
    .post("/inspector/run", ...GUARDS, runRequest)
    .post("/inspector/replay", (c, next) => (needsNoKey(c) ? limitReplay(c, next) : keyed(c, next)), replayOutput);
}

/** One route serves them all: beside a fixed name, a parameter makes Hono use its slower router for the whole app. */
function serveFile(c: AppContext, name: string): Response | Promise<Response> {
  return name === "examples" ? c.json(EXAMPLES) : (pageFile(name) ?? c.notFound());
}

/** Reads this one setting, so that the page still loads, and can show the error, when another is wrong. */
function isOn(c: AppContext): boolean {
  return readSetting(c.env, "INSPECTOR") ?? true;
}

/** A replay reaches no origin, so it works even on a Worker that has yet to be given any setting. */
function needsNoKey(c: AppContext): boolean {
  return !text.parse(c.env.API_KEYS) && !c.env.SERVE_HOST;
}
