import { JsonNesting } from "../repair/json-text.ts";
import { isDeeperThan } from "../turn/check-turn.ts";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { AppContext } from "./env.ts";

/** How long an unwanted body is read for, so that its sender can finish and hear the refusal. */
const DISCARD_MS = 1000;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

/** The request's body as JSON, whatever its content type says. */
export async function readBody(c: AppContext, maxBytes: number = LIMITS.bodyBytes): Promise<unknown> {
  const text = decode(await readBytes(c.req.raw, maxBytes));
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

/** Refuses an oversized body by its stated length or, if it states none, as soon as too much has been read. */
async function readBytes(request: Request, maxBytes: number): Promise<ArrayBuffer> {
  const check = (bytes: number): void => {
    if (bytes > maxBytes)
      throw new TurnError("request_too_large", `The request body is larger than ${maxBytes} bytes.`);
  };
  const stated = request.headers.get("content-length");
  check(Number(stated));
  if (stated || !request.body) return request.arrayBuffer();
  const parts: Uint8Array[] = [];
  let bytes = 0;
  for await (const part of request.body.values({ preventCancel: true })) {
    bytes += part.byteLength;
    check(bytes);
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
