import { app } from "./app.ts";

export type { Env } from "./server/env.ts";
export { app };
export default app;
