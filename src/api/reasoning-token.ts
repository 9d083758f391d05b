/// <reference lib="es2026.typedarrays" />
import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { managedNonce } from "@noble/ciphers/utils.js";

/** Each is followed by the reasoning as a JSON string, in base64. Version 1 has it in the clear, and is only read. */
const VERSION_1 = "he1.";
const VERSION_2 = "he2.";

const MAX_REMEMBERED_CHARACTERS = 3_000_000;
/** V8 hashes a longer string by its length alone. */
const MAX_REMEMBERED_TOKEN = 16_000;

/** A job sends all its tokens again at every step, and opening one costs far more than parsing it. */
const remembered = { byToken: new Map<string, { key: Uint8Array; reasoning: string }>(), characters: 0 };

/**
 * Reasoning in the opaque form that clients hand back: Responses' `encrypted_content` and Messages' `signature`.
 * An app may show these to its own users, so they are sealed. WebCrypto would make every encoder of events asynchronous.
 */
export class ReasoningTokens {
  readonly #key: Uint8Array;

  /** @param key 32 bytes that are derived from the client's key, so that every instance has them. */
  constructor(key: Uint8Array) {
    this.#key = key;
  }

  seal(reasoning: string): string {
    // JSON keeps half a surrogate pair, which UTF-8 would not.
    return (
      VERSION_2 +
      this.#cipher()
        .encrypt(new TextEncoder().encode(JSON.stringify(reasoning)))
        .toBase64()
    );
  }

  /** The reasoning in a token, or undefined if the token is damaged, another key's or another server's. */
  open(token: string | null | undefined): string | undefined {
    if (token?.startsWith(VERSION_1)) return this.#read(token, (bytes) => bytes);
    if (!token?.startsWith(VERSION_2)) return undefined;
    const known = remembered.byToken.get(token);
    if (known?.key === this.#key) return known.reasoning;
    const reasoning = this.#read(token, (bytes) => this.#cipher().decrypt(bytes));
    if (reasoning !== undefined && token.length < MAX_REMEMBERED_TOKEN) this.#remember(token, reasoning);
    return reasoning;
  }

  #remember(token: string, reasoning: string): void {
    remembered.characters += token.length + reasoning.length;
    remembered.byToken.set(token, { key: this.#key, reasoning });
    if (remembered.characters <= MAX_REMEMBERED_CHARACTERS) return;
    remembered.byToken.clear();
    remembered.characters = 0;
  }

  #read(token: string, unseal: (bytes: Uint8Array) => Uint8Array): string | undefined {
    try {
      const reasoning: unknown = JSON.parse(
        new TextDecoder().decode(unseal(Uint8Array.fromBase64(token.slice(VERSION_1.length)))),
      );
      return typeof reasoning === "string" ? reasoning : undefined;
    } catch {
      return undefined;
    }
  }

  #cipher(): { encrypt(bytes: Uint8Array): Uint8Array; decrypt(bytes: Uint8Array): Uint8Array } {
    return managedNonce(xchacha20poly1305)(this.#key);
  }
}
