import type { Report } from "../turn/events.ts";

/** A reply's `harmony_edge`, with the tools that only a vendor's own servers can run, if the request had any. */
export function withToolsLeftOut(report: Report, types: string[]): Report & { tools_left_out?: string[] } {
  return types.length ? { ...report, tools_left_out: [...new Set(types)] } : report;
}
