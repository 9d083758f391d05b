import { app } from "./app.ts";

export { Memory } from "./memory/memory.ts";
export type { Env } from "./server/env.ts";
export { app };
export default app;
