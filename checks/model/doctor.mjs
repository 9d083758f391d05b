// The doctor's tasks, client, judge and statistics.
import { importSource } from "../../scripts/import-source.mjs";

const load = (name) => importSource(`src/cli/doctor/${name}.ts`);

export const { askChat } = await load("ask-chat");
export const { Endpoint } = await load("endpoint");
export const { judge } = await load("judge");
export const { median, rate, signTest } = await load("statistics");
export const { afterCall, ask, TASKS, wants } = await load("tasks");
export const tools = await load("tools");
