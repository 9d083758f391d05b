import * as z from "zod";
import { parseJson } from "../../json/json-text.ts";
import { redactor } from "../../origin/redact.ts";
import type { JsonObject } from "../../turn/turn.ts";

const MAX_QUOTE = 240;
const CONNECTION_LOST = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"];

const withMessage = z.object({ message: z.string() }).transform(({ message }) => message);
const errorMessage = z.union([
  z.object({ error: z.union([z.string(), withMessage]) }).transform(({ error }) => error),
  withMessage,
]);

/** A server that the doctor talks to: the origin, or the proxy in front of it. */
export class Endpoint {
  readonly url: string;
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #secrets: Record<string, string>;
  readonly #redact: (text: string) => string;

  /** @param secrets The headers whose values must never be printed, should the server repeat it. */
  constructor(url: string, headers: Record<string, string>, timeoutMs: number, secrets: Record<string, string>) {
    this.url = url;
    this.#headers = headers;
    this.#timeoutMs = timeoutMs;
    this.#secrets = secrets;
    this.#redact = redactor(secrets);
  }

  /** The same server, for a request that can be found in its log by this id. */
  withRequestId(id: string): Endpoint {
    return new Endpoint(this.url, { ...this.#headers, "x-request-id": id }, this.#timeoutMs, this.#secrets);
  }

  /** A POST of `body`, or a GET without one. */
  async send(path: string, body?: JsonObject, timeoutMs = this.#timeoutMs): Promise<Response> {
    try {
      return await this.#fetch(path, body, timeoutMs);
    } catch (thrown) {
      // A server may close a kept connection just as it is used again. Clients try once more, so that is no fault.
      if (!CONNECTION_LOST.includes(this.describeFailure(thrown))) throw thrown;
      return this.#fetch(path, body, timeoutMs);
    }
  }

  #fetch(path: string, body: JsonObject | undefined, timeoutMs: number): Promise<Response> {
    return fetch(this.url + path, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...this.#headers },
      body: body && JSON.stringify(body),
      // Following a redirect could take the headers to another host.
      redirect: "manual",
      signal: AbortSignal.timeout(Math.min(timeoutMs, this.#timeoutMs)),
    });
  }

  /** The server's own words, made fit for one line of a terminal. */
  quote(text: string): string {
    const line = this.#redact(text)
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim();
    return line.length > MAX_QUOTE ? `${line.slice(0, MAX_QUOTE)}…` : line;
  }

  /** The message of an error body or event, in any of the shapes that servers give it. */
  quoteError(body: string): string {
    return this.quote(errorMessage.safeParse(parseJson(body)).data ?? body);
  }

  async describeRefusal(response: Response): Promise<string> {
    const said = this.quoteError(await response.text());
    return `HTTP ${response.status}${said && `: ${said}`}`;
  }

  /** Why a request threw. `fetch` keeps the reason in its error's cause. */
  describeFailure(thrown: unknown): string {
    if (!(thrown instanceof Error)) return this.quote(String(thrown));
    if (thrown.name === "TimeoutError") return "it took too long";
    const cause = thrown.cause as NodeJS.ErrnoException | undefined;
    return this.quote(cause?.code ?? cause?.message ?? thrown.message);
  }
}
