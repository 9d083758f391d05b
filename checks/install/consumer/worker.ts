// A user's own Worker, with the proxy mounted under /llm.
import { app, type Env } from "harmony-edge";
import { Hono } from "hono";

export { Memory } from "harmony-edge";

const settings: Env = { ORIGINS: "https://gpu.example.com" };
// @ts-expect-error If the package's types were `any`, a misspelt setting would pass.
settings.ORIGIN;

export default new Hono<{ Bindings: Env }>().get("/hello", (c) => c.text("The user's own route.")).route("/llm", app);
