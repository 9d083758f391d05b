import { decodeBase64, encodeBase64 } from "hono/utils/encode";

const VERSION_1 = "he1.";

/**
 * Reasoning in the opaque form that clients hand back: Responses' `encrypted_content` and Messages' `signature`.
 * It is encoded, not encrypted or signed. A client can write any history it likes, so there is nothing to forge.
 */
export function reasoningToken(reasoning: string): string {
  // As a JSON string, so that a token that was cut short does not open.
  return VERSION_1 + encodeBase64(new TextEncoder().encode(JSON.stringify(reasoning)).buffer as ArrayBuffer);
}

/** The reasoning in a token, or undefined if the token is damaged or another server's. */
export function openReasoningToken(token: string | null | undefined): string | undefined {
  if (!token?.startsWith(VERSION_1)) return undefined;
  try {
    const reasoning: unknown = JSON.parse(new TextDecoder().decode(decodeBase64(token.slice(VERSION_1.length))));
    return typeof reasoning === "string" ? reasoning : undefined;
  } catch {
    return undefined;
  }
}
