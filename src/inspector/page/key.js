import { byId } from "./dom.js";
import { ask, Failure } from "./server.js";

export const keyInput = byId("key", HTMLInputElement);

/** @returns {string} */
export function key() {
  return keyInput.value.trim().replace(/^Bearer\s+|^["']|["']$/gi, "");
}

/**
 * Posts to a route that needs the client key, where the proxy has keys.
 *
 * @template Answer
 * @param {string} path
 * @param {string} body
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function askWithKey(path, body, signal) {
  try {
    return await ask(path, { key: key(), body, signal });
  } catch (error) {
    if (!(error instanceof Failure) || error.code !== "invalid_api_key") throw error;
    keyInput.focus();
    // The proxy's own message is about headers, which here are the page's business.
    const problem = key() ? "The client key is not one of this proxy's." : "This proxy needs a client key.";
    throw new Failure(`${problem} Enter one of the keys in API_KEYS.`, error.code);
  }
}
