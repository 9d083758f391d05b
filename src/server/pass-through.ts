import * as z from "zod";
import { openAiError } from "../api/openai-error.ts";
import { parseBody } from "../api/parse-body.ts";
import type { Candidates } from "../origin/candidates.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Timeouts } from "../origin/origin.ts";
import { isEventStream, Relay } from "../origin/relay.ts";
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import type { Exchange } from "./exchange.ts";
import { readBody } from "./read-body.ts";

/** The only routes of an origin's that a client can reach. */
export const PASS_THROUGH_PATHS = [
  "/v1/completions",
  "/v1/embeddings",
  "/v1/rerank",
  "/v1/score",
  "/tokenize",
  "/detokenize",
] as const;

/** Time allowed for each token of a completion that is not streamed, of which nothing comes until it is whole. */
const MS_PER_TOKEN = 100;

const request = z.looseObject({ model: z.string().trim().min(1).optional() });

/** Sends a request to an origin that has its model, and the reply back untouched, so that one base URL serves everything. */
export async function passThrough(c: AppContext, path: string): Promise<Response> {
  const { pool } = c.get("site");
  const exchange = c.get("exchange");
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const sent = await readBody(c);
  const { model: name, prompt } = parseBody(request, sent);
  const model = await (name ? pool.resolve(name, waitUntil) : pool.onlyModel(waitUntil));
  const candidates = pool.candidatesFor(model, {
    key: typeof prompt === "string" ? prompt.slice(0, 1024) : exchange.id,
  });
  const release = candidates.occupy();
  try {
    // The body goes on with its nulls, which an origin may not read as it does an absent field.
    const { relay, response } = await send(c, path, { ...(sent as JsonObject), model: model.id }, candidates);
    const { readable, writable } = new IdentityTransformStream();
    exchange.extend(copyReply(relay, response, writable.getWriter(), exchange).finally(release));
    const type = response.headers.get("content-type") ?? "application/json";
    return new Response(readable, { status: response.status, headers: { "content-type": type } });
  } catch (error) {
    release();
    throw error;
  }
}

/** Asks one origin after another, until one answers with a success. */
async function send(
  c: AppContext,
  path: string,
  body: JsonObject & { model: string },
  candidates: Candidates,
): Promise<{ relay: Relay; response: Response }> {
  const { timeouts, rescues } = c.get("site").config;
  const exchange = c.get("exchange");
  const { signal, traceparent } = exchange;
  for (let attempt = 1; ; attempt++) {
    const member = candidates.best();
    const id = `${exchange.id}-${attempt}`;
    exchange.served = { model: body.model, origin: member.client.name, id };
    const relay = new Relay(member.client, timeoutsFor(body, timeouts), signal);
    try {
      return { relay, response: await relay.send(path, body, { id, traceparent }) };
    } catch (error) {
      if (!(error instanceof OriginFailure) || signal.aborted) throw error;
      // An origin that has no reranker, say, is not the worse for it.
      if (error.lacksRoute(body.model)) {
        if (candidates.ruleOut(member)) continue;
        throw new TurnError("not_found", `No origin serves ${path} for the model ${body.model}.`);
      }
      if (!(await candidates.failed(member, error, false, signal))) throw error;
      // With failover off, a kept connection that had been closed is still opened again.
      if (rescues.off.has("failover") && !(error.isUnreached && candidates.best() === member)) throw error;
    }
  }
}

function timeoutsFor({ stream, max_tokens: tokens }: JsonObject, timeouts: Timeouts): Timeouts {
  if (stream || typeof tokens !== "number") return timeouts;
  return { ...timeouts, firstEventMs: timeouts.firstEventMs + MS_PER_TOKEN * Math.max(0, tokens) };
}

/** A stream that fails ends in an error event. Any other reply can only be cut off. */
async function copyReply(
  relay: Relay,
  response: Response,
  writer: WritableStreamDefaultWriter<Uint8Array>,
  exchange: Exchange,
): Promise<void> {
  try {
    await relay.copy(response, writer);
  } catch (thrown) {
    const error = TurnError.from(thrown);
    exchange.refusal = error;
    if (!isEventStream(response) || error.code === "client_left") return writer.abort(error.code);
    await writer.write(new TextEncoder().encode(`\ndata: ${JSON.stringify(openAiError(error))}\n\n`));
  }
  await writer.close();
}
