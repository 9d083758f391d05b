import { bodyLimit } from "hono/body-limit";
import { JsonNesting } from "../repair/json-text.ts";
import { isDeeperThan } from "../turn/check-turn.ts";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { AppContext } from "./env.ts";

/** Refuses an oversized body by its length or, if it states none, as soon as too much has been read. */
export const limitBody = bodyLimit({
  maxSize: LIMITS.bodyBytes,
  onError: () => {
    throw new TurnError("request_too_large", `The request body is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB.`);
  },
});

/** The request's body as JSON, whatever its content type says. */
export async function readBody(c: AppContext): Promise<unknown> {
  const text = await c.req.raw.text();
  if (hasTooManyContainers(text)) {
    throw new TurnError("limit_exceeded", `The request has more than ${LIMITS.bodyContainers} objects and arrays.`);
  }
  const body = parse(text);
  if (!isDeeperThan(body, LIMITS.bodyDepth)) return body;
  throw new TurnError("limit_exceeded", `The request is nested more than ${LIMITS.bodyDepth} levels deep.`);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new TurnError("invalid_request", `The request body is not valid JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** Counting every bracket is quick. Only when there are too many is it worth telling those in strings apart. */
function hasTooManyContainers(text: string): boolean {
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
