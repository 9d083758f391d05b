/// <reference lib="es2026.typedarrays" />

const VERSION_1 = "he1.";

/**
 * Reasoning in the opaque form that clients hand back: Responses' `encrypted_content` and Messages' `signature`.
 * It is encoded, not encrypted or signed. A client can write any history it likes, so there is nothing to forge.
 */
export function reasoningToken(reasoning: string): string {
  // As a JSON string, so that a token that was cut short does not open.
  return VERSION_1 + new TextEncoder().encode(JSON.stringify(reasoning)).toBase64();
}

/** The reasoning in a token, or undefined if the token is damaged or another server's. */
export function openReasoningToken(token: string | null | undefined): string | undefined {
  if (!token?.startsWith(VERSION_1)) return undefined;
  try {
    const bytes = Uint8Array.fromBase64(token.slice(VERSION_1.length));
    const reasoning: unknown = JSON.parse(new TextDecoder().decode(bytes));
    return typeof reasoning === "string" ? reasoning : undefined;
  } catch {
    return undefined;
  }
}
