import type { Capture, Inspection } from "../inspector/inspection.ts";
import { TurnError } from "../turn/error.ts";
import type { Store } from "../turn/store.ts";
import type { TurnLine } from "./log-lines.ts";

/** Of a request's choices, the first that is captured is kept. A failure is in the log. */
export async function keepCapture(store: Store | undefined, line: TurnLine, inspection: Inspection): Promise<void> {
  const value: Capture = { ...inspection, line };
  await store?.write([{ id: line.request_id ?? "", value }]).catch(() => {});
}

export async function findCapture(store: Store | undefined, id: string): Promise<Capture> {
  const found = /^req_[0-9a-f]{32}$/.test(id) ? (await store?.read([id]))?.get(id) : undefined;
  if (found) return found.value as Capture;
  const rule = "A turn is kept only if it failed or was rescued, for CAPTURE_SECONDS, and never with store: false.";
  throw new TurnError("not_found", `No trace is kept under that request id. ${rule}`);
}
