// Plays one turn of a model that keeps to its text: asked again, it goes on from wherever the prompt ends.
import assert from "node:assert/strict";
import { askChat, eventsOf, PATIENCE_MS } from "./ask-chat.mjs";
import { parsedCall, same } from "./judge.mjs";
import { expectExtension } from "./prompt-ids.mjs";
import { restAfter } from "./rest-after.mjs";
import { asksForSample } from "./samples.mjs";
import { REQUEST } from "./turns.mjs";

const SECONDS_PER_TOKEN = 0.002;

/** vLLM's own grammar keeps the model from writing what a check begins with, so there is nothing to check. */
export class Prevented extends Error {}

/** What a follow-up's prompt adds to the turn's first. */
export const addedBy = (followUp, first) => followUp.prompt.slice(first.prompt.length);

/**
 * Asks the proxy, or `url`. The model writes `first` if there is one, and else `text`. In a follow-up it writes the
 * rest of `text`, unless it has a `followUp` of its own, or `forced` to write under a grammar. The reply comes with the
 * engine's `generations`, and the proxy's `requests` for them as `{route, sent, received}`.
 */
export async function playTurn(rig, { text, first = text, followUp, forced, fault, request, url = rig.proxy.url }) {
  const { model, relay } = rig;
  relay.play(fault);
  const blocked = model.play((generation, position) => {
    const pace = { secondsPerToken: SECONDS_PER_TOKEN };
    if (position === 0) return { ...pace, text: first, pauseAfter: fault?.afterTokens };
    if (followUp) return { ...pace, text: followUp };
    if (generation.constrained && forced) return { ...pace, text: forced };
    const begun = addedBy(generation, model.generations[0]);
    const rest = restAfter(rig.writer.withOwnIds?.(begun) ?? begun, text);
    generation.isAstray = rest === undefined;
    return { ...pace, text: rest ?? "" };
  });
  const body = { model: rig.writer.model, ...REQUEST, stream: true, ...request };
  const signal = AbortSignal.any([blocked, AbortSignal.timeout(PATIENCE_MS)]);
  const reply = await askChat(url, body, signal).catch((error) => ({ error: { text: error.message } }));
  assert.ok(await model.settles(), "a generation was left running");
  if (model.generations[0]?.blocked !== undefined) throw new Prevented(blocked.reason.message);
  const asked = relay.exchanges.filter(
    (exchange) => exchange.path.endsWith("/completions") && exchange.status === 200 && !asksForSample(exchange),
  );
  const requests = asked.map(({ path, sent, reply: stream }) => ({
    route: path.includes("chat") ? "chat" : "raw",
    sent: JSON.parse(sent),
    received: eventsOf(stream),
  }));
  return { ...reply, generations: model.generations, requests };
}

/** Throws unless a reply is this turn. Only the white space around reasoning and around the answer is left open. */
export function expectTurn(reply, { reasoning = "", content = "", tool_calls: calls = [] }) {
  const [first, ...followUps] = reply.generations ?? [];
  const astray = followUps.find(({ isAstray }) => isAstray);
  if (astray) assert.fail(`a follow-up's prompt is not the turn so far: ${JSON.stringify(addedBy(astray, first))}`);
  assert.ok(!reply.error, `error ${reply.error?.status ?? "in the stream"}: ${reply.error?.text}`);
  const [turn] = reply.turns;
  same("tool_calls", turn.tool_calls.map(parsedCall), calls);
  same("content", turn.content.trim(), content);
  same("reasoning", turn.reasoning.trim(), reasoning);
  same("finish_reason", turn.finish_reason, calls.length ? "tool_calls" : "stop");
}

/**
 * Throws unless there were follow-ups, each of them raw and with a prompt whose ids begin with the first prompt's, and
 * go on with real markers.
 */
export function expectRawFollowUps({ generations: [first, ...followUps], requests }) {
  assert.ok(followUps.length > 0, "there was no follow-up");
  for (const { route } of requests.slice(1)) same("a follow-up's route", route, "raw");
  for (const followUp of followUps) expectExtension(followUp, first);
}

/** The message of what `judge` throws, if it does. */
export function faultOf(judge) {
  try {
    judge();
    return undefined;
  } catch (error) {
    return error.message;
  }
}
