import { checkFieldCount } from "../api/field-types.ts";
import { isDeeperThan } from "../turn/check-turn.ts";
import { clientLeft, overLimit, TurnError } from "../turn/error.ts";
import { parseExactly } from "../turn/exact-integer.ts";
import { LIMITS } from "../turn/limits.ts";
import { withinTime } from "../turn/within-time.ts";
import type { AppContext } from "./env.ts";
import { countStructure, type JsonStructure } from "./json-structure.ts";
import { COST } from "./reservation.ts";

/** How long an unwanted body is read for, so that its sender can finish and hear the refusal. */
const DISCARD_MS = 30_000;
/** A sender that pauses for this long is not waited for. */
const DISCARD_PAUSE_MS = 2000;
/** A client whose network went away in mid-upload never closes, and would keep its share of the memory for ever. */
const UPLOAD_SECONDS = 120;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** The request's body as JSON, whatever its content type says. It goes round Hono, which would cache a copy. */
export async function readBody(c: AppContext, maxBytes: number = LIMITS.bodyBytes): Promise<unknown> {
  const text = decode(await receive(c, maxBytes));
  const structure = countStructure(text);
  admitStructure(c, structure);
  const body = parse(text, structure.hasLongNumber);
  if (!isDeeperThan(body, LIMITS.bodyDepth)) return body;
  throw overLimit("body_depth", `The request is nested more than ${LIMITS.bodyDepth} levels deep.`);
}

/** Reads and drops what is left of a body. Closing on a client that is still sending shows it a reset, not the error. */
export async function discardBody({ body }: Request): Promise<void> {
  if (!body || body.locked) return;
  const deadline = Date.now() + DISCARD_MS;
  let heardAt = Date.now();
  const write = (): void => {
    heardAt = Date.now();
  };
  const ended = body.pipeTo(new WritableStream({ write })).then(
    () => true,
    () => true,
  );
  for (let left = DISCARD_PAUSE_MS; left > 0; left = Math.min(deadline, heardAt + DISCARD_PAUSE_MS) - Date.now()) {
    if (await Promise.race([ended, scheduler.wait(left)])) return;
  }
}

/** Refuses a body that would take too much memory once parsed, such as `[{},{},…]`, before it is parsed. */
function admitStructure(c: AppContext, { containers, commas, fields }: JsonStructure): void {
  checkFieldCount(fields.outermost);
  checkFieldCount(fields.most, LIMITS.mapEntries);
  if (fields.all > LIMITS.bodyFields) {
    throw overLimit("body_fields", `The request has more than ${LIMITS.bodyFields} fields in all.`);
  }
  if (containers > LIMITS.bodyContainers) {
    throw overLimit("body_containers", `The request has more than ${LIMITS.bodyContainers} objects and arrays.`);
  }
  const { exchange, deployment }: Partial<AppContext["var"]> = c.var;
  if (!exchange || !deployment) return;
  // What was charged for each byte already allows for the structure of a usual request.
  const allowed = exchange.bodyBytes * (COST.textByte - 1);
  const excess = containers * COST.container + commas * COST.comma - allowed;
  if (excess > 0) exchange.reservation.add(excess, deployment.config.memoryBudget);
}

/** Refuses a body that is over the limit, or that the memory budget has no room for, before it is held. */
async function receive(c: AppContext, maxBytes: number): Promise<ArrayBuffer> {
  // The inspector's replay has neither on a Worker with no keys.
  const { exchange, deployment }: Partial<AppContext["var"]> = c.var;
  let total = 0;
  const admit = (bytes: number): void => {
    total += bytes;
    if (total > maxBytes) {
      throw new TurnError("request_too_large", `The request body is larger than ${maxBytes} bytes.`).because({
        limit: "body_bytes",
      });
    }
    if (!exchange || !deployment) return;
    exchange.reservation.add(bytes * COST.textByte, deployment.config.memoryBudget);
    exchange.bodyBytes = total;
  };
  const late = (): never => {
    throw overLimit("upload_time", `The request body did not arrive within ${UPLOAD_SECONDS} s.`);
  };
  try {
    return await withinTime(readBytes(c.req.raw, admit), UPLOAD_SECONDS * 1000, late);
  } catch (thrown) {
    throw thrown instanceof TurnError ? thrown : clientLeft();
  }
}

/** Admits a body by its stated length or, if it states none, a part at a time. */
async function readBytes(request: Request, admit: (bytes: number) => void): Promise<ArrayBuffer> {
  const stated = Number(request.headers.get("content-length"));
  if (stated > 0) admit(stated);
  if (stated > 0 || !request.body) return request.arrayBuffer();
  const parts: Uint8Array[] = [];
  for await (const part of request.body.values({ preventCancel: true })) {
    admit(part.byteLength);
    parts.push(part);
  }
  return new Blob(parts).arrayBuffer();
}

function decode(bytes: ArrayBuffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new TurnError("invalid_request", "The request body is not UTF-8. If it is a file, save it as UTF-8.");
  }
}

function parse(text: string, hasLongNumber: boolean): unknown {
  try {
    return parseExactly(text, hasLongNumber);
  } catch (error) {
    throw new TurnError("invalid_request", `The request body is not valid JSON: ${(error as Error).message}`);
  }
}
