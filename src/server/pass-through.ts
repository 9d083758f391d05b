import * as z from "zod";
import { modelName } from "../api/field-types.ts";
import { openAiError } from "../api/openai-error.ts";
import { parseBody } from "../api/parse-body.ts";
import { streamError } from "../api/stream-error.ts";
import type { Candidates } from "../origin/candidates.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Timeouts } from "../origin/origin.ts";
import { isEventStream, Relay, relayedResponse, timeoutsFor } from "../origin/relay.ts";
import { failureOf } from "../traffic/log-lines.ts";
import { TurnError } from "../turn/error.ts";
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

const request = z.looseObject({ model: modelName.optional() });

/** All that is kept of a request while an origin works on it. */
interface HeldRequest {
  name: string | undefined;
  /** What picks the origin, so that prompts that begin alike share its cache. */
  key: string | undefined;
  timeouts: Timeouts;
  /** The body as UTF-8, in case a second origin must be asked. Parsed, it can be ten times the size. */
  json: Uint8Array;
}

/** Sends a request to an origin that has its model, and the reply back untouched, so that one base URL serves everything. */
export async function passThrough(c: AppContext, path: string): Promise<Response> {
  const { pool, config } = c.get("deployment");
  const exchange = c.get("exchange");
  const waitUntil = (work: Promise<unknown>): void => c.executionCtx.waitUntil(work);
  const held = await readBody(c).then((sent) => hold(sent, config.timeouts));
  const model = await (held.name ? pool.resolve(held.name, waitUntil) : pool.onlyModel(waitUntil));
  const candidates = pool.candidatesFor(model, { key: held.key ?? exchange.id });
  const release = candidates.occupy();
  try {
    const { relay, response } = await send(c, path, held, model.id, candidates);
    const { readable, writable } = new IdentityTransformStream();
    exchange.extend(copyReply(relay, response, writable.getWriter(), exchange).finally(release));
    return relayedResponse(response, readable);
  } catch (error) {
    release();
    throw error;
  }
}

function hold(sent: unknown, timeouts: Timeouts): HeldRequest {
  const body = parseBody(request, sent);
  return {
    name: body.model,
    // A slice that is not copied keeps the whole prompt alive.
    key: typeof body.prompt === "string" ? structuredClone(body.prompt.slice(0, 1024)) : undefined,
    timeouts: timeoutsFor(body, timeouts),
    // The body goes on with its nulls, which an origin may not read as it does an absent field.
    json: new TextEncoder().encode(JSON.stringify(sent)),
  };
}

/** Asks one origin after another, until one answers with a success. */
async function send(
  c: AppContext,
  path: string,
  held: HeldRequest,
  model: string,
  candidates: Candidates,
): Promise<{ relay: Relay; response: Response }> {
  const { rescues } = c.get("deployment").config;
  const exchange = c.get("exchange");
  const { signal, traceparent } = exchange;
  for (let attempt = 1; ; attempt++) {
    const member = candidates.best();
    const id = `${exchange.id}-${attempt}`;
    exchange.served = { model, origin: member.client.name, id };
    const relay = new Relay(member.client, held.timeouts, signal);
    try {
      return { relay, response: await relay.sendJson(path, held.json, { id, traceparent }, { model }) };
    } catch (error) {
      if (!(error instanceof OriginFailure) || signal.aborted) throw error;
      // An origin that has no reranker, say, is not the worse for it.
      if (error.lacksRoute(model)) {
        if (candidates.ruleOut(member)) continue;
        throw new TurnError("not_found", `No origin serves ${path} for the model ${model}.`);
      }
      const next = await candidates.failed(member, error, false, signal);
      if (next !== "reconnect") exchange.originFailures.push(failureOf(member.client.name, error));
      if (next === "none" || (next === "failover" && rescues.off.has("failover"))) throw error;
    }
  }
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
    if (relay.hasFailed) exchange.refusal = new TurnError("origin_error", "The origin sent an error event.");
  } catch (thrown) {
    const error = TurnError.from(thrown);
    exchange.refusal = error;
    if (error instanceof OriginFailure) exchange.originFailures.push(failureOf(exchange.served?.origin ?? "", error));
    if (!isEventStream(response) || error.code === "client_left") return writer.abort(error.code);
    await writer.write(new TextEncoder().encode(`\ndata: ${JSON.stringify(openAiError(streamError(error)))}\n\n`));
  } finally {
    if (exchange.served) exchange.served.tokens = relay.usage;
  }
  await writer.close();
}
