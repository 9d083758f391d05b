import { byId } from "./dom.js";
import { ask, Failure } from "./server.js";

/** One of the page's fields for a key. */
class KeyField {
  /**
   * @param {string} id
   * @param {string} name What the key is called, after an article.
   * @param {string} setting Where such keys are listed.
   */
  constructor(id, name, setting) {
    this.input = byId(id, HTMLInputElement);
    this.name = name;
    this.setting = setting;
  }

  /** @returns {string} */
  get key() {
    return this.input.value.trim().replace(/^Bearer\s+|^["']|["']$/gi, "");
  }

  /**
   * Asks a route that needs this key, where the proxy has keys.
   *
   * @template Answer
   * @param {string} path
   * @param {{ body?: string, signal?: AbortSignal }} options
   * @returns {Promise<Answer>}
   */
  async ask(path, options) {
    try {
      return await ask(path, { key: this.key, ...options });
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== "invalid_api_key") throw error;
      this.input.focus();
      // The proxy's own message is about headers, which here are the page's business.
      const article = /^[aeiou]/.test(this.name) ? "an" : "a";
      const problem = this.key
        ? `The ${this.name} is not one of this proxy's.`
        : `This proxy needs ${article} ${this.name}.`;
      throw new Failure(`${problem} Enter one of the keys in ${this.setting}.`, error.code);
    }
  }
}

export const clientKey = new KeyField("key", "client key", "API_KEYS");
export const operatorKey = new KeyField("operator-key", "operator's key", "OPERATOR_KEYS");
