import { JsonNesting } from "../repair/json-text.ts";
import { isDeeperThan } from "../turn/check-turn.ts";
import { clientLeft, TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import { withinTime } from "../turn/within-time.ts";
import type { AppContext } from "./env.ts";
import { COST } from "./reservation.ts";

/** How long an unwanted body is read for, so that its sender can finish and hear the refusal. */
const DISCARD_MS = 1000;
/** A client whose network went away in mid-upload never closes, and would keep its share of the memory for ever. */
const UPLOAD_SECONDS = 120;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** The request's body as JSON, whatever its content type says. It goes round Hono, which would cache a copy. */
export async function readBody(c: AppContext, maxBytes: number = LIMITS.bodyBytes): Promise<unknown> {
  const text = decode(await receive(c, maxBytes));
  if (hasTooManyContainers(text)) {
    throw new TurnError("limit_exceeded", `The request has more than ${LIMITS.bodyContainers} objects and arrays.`);
  }
  const body = parse(text);
  if (!isDeeperThan(body, LIMITS.bodyDepth)) return body;
  throw new TurnError("limit_exceeded", `The request is nested more than ${LIMITS.bodyDepth} levels deep.`);
}

/** Reads and drops what is left of a body. Closing on a client that is still sending shows it a reset, not the error. */
export async function discardBody({ body }: Request): Promise<void> {
  if (!body || body.locked) return;
  await Promise.race([body.pipeTo(new WritableStream()).catch(() => {}), scheduler.wait(DISCARD_MS)]);
}

/** Refuses a body that is over the limit, or that the memory budget has no room for, before it is held. */
async function receive(c: AppContext, maxBytes: number): Promise<ArrayBuffer> {
  // The inspector's replay has neither. It needs no key, so it must not be able to take the budget from those who have one.
  const { exchange, site }: Partial<AppContext["var"]> = c.var;
  let total = 0;
  const admit = (bytes: number): void => {
    total += bytes;
    if (total > maxBytes) {
      throw new TurnError("request_too_large", `The request body is larger than ${maxBytes} bytes.`);
    }
    if (!exchange || !site) return;
    exchange.reservation.add(bytes * COST.textByte, site.config.memoryBudget);
    exchange.bodyBytes = total;
  };
  const late = (): TurnError =>
    new TurnError("limit_exceeded", `The request body did not arrive within ${UPLOAD_SECONDS} s.`);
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

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new TurnError("invalid_request", `The request body is not valid JSON: ${(error as Error).message}`);
  }
}

/** Each takes two characters, and counting brackets is quick. Only then is it worth telling those in strings apart. */
function hasTooManyContainers(text: string): boolean {
  if (text.length <= 2 * LIMITS.bodyContainers) return false;
  if (occurrences(text, "{") + occurrences(text, "[") <= LIMITS.bodyContainers) return false;
  const nesting = new JsonNesting();
  let count = 0;
  for (let at = 0; at < text.length && count <= LIMITS.bodyContainers; at++) {
    const char = text.charAt(at);
    if (nesting.step(char) && (char === "{" || char === "[")) count++;
  }
  return count > LIMITS.bodyContainers;
}

function occurrences(text: string, char: string): number {
  let count = 0;
  for (let at = text.indexOf(char); at >= 0; at = text.indexOf(char, at + 1)) count++;
  return count;
}
