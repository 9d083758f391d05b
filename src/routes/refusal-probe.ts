import type { Post } from "../engines/engine.ts";
import { OriginFailure, RequestRefused } from "../origin/failure.ts";
import type { Member } from "../origin/member.ts";

const TIMEOUT_MS = 10_000;

/** What an origin said against a request itself. llama.cpp gives a template's refusal as a 500. */
export function wordsOfRefusal(error: unknown): string | undefined {
  const isRefusal = error instanceof RequestRefused || (error instanceof OriginFailure && error.originStatus === 500);
  return isRefusal ? error.said : undefined;
}

/**
 * Sends a sample to an origin, and gives the words in which it was refused, or "" if it was not. A refusal may quote a
 * client, and one client must not change another's requests, so only a sample's refusal is remembered.
 */
export async function refusalOfSample({ client }: Member, send: (post: Post) => unknown): Promise<string> {
  let said = "";
  await send(async (path, body) => {
    try {
      const response = await client.post(path, body, AbortSignal.timeout(TIMEOUT_MS));
      await response.body?.cancel();
    } catch (error) {
      said = wordsOfRefusal(error) ?? "";
    }
    return undefined;
  });
  return said;
}
