/** A failure to show to the user, with the proxy's code for it if it has one. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [code]
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/**
 * Asks the Worker that served this page. Any answer but a success throws a `Failure`.
 *
 * @template Answer
 * @param {string} path Relative, since the app may be mounted under a prefix.
 * @param {{ key?: string, body?: string, signal?: AbortSignal }} options
 * @returns {Promise<Answer>}
 */
export async function ask(path, { key = "", body, signal } = {}) {
  if (/[^ -~]/.test(key)) throw new Failure("The key has a character that no header can carry.", "invalid_api_key");
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch(() => {
    throw new Failure("The Worker could not be reached.");
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  const message = answer?.error?.message ?? `The server answered HTTP ${response.status}, with nothing to show.`;
  throw new Failure(message, answer?.error?.code);
}
