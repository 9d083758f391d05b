// The real turn loop in this process, on the scripted vLLM with no sockets between them. A test thus controls exactly
// how the origin's text is split into reads, and can afford thousands of turns. No other test names the loop's classes.

import { readChatRequest } from "../../src/api/chat/request.ts";
import { readMessagesRequest } from "../../src/api/messages/request.ts";
import { GPT_OSS, QWEN, refusal, ScriptedVllm } from "../../src/cli/scripted/vllm.ts";
import { readConfig } from "../../src/config/index.ts";
import { readSetting } from "../../src/config/settings.ts";
import { generate } from "../../src/generate/index.ts";
import { OriginClient } from "../../src/origin/client.ts";
import { Pool } from "../../src/origin/pool.ts";
import { Profiles } from "../../src/profile/profiles.ts";
import { clientLeft, TurnError } from "../../src/turn/error.ts";
import { LIMITS } from "../../src/turn/limits.ts";
import { RESCUES } from "../../src/turn/repairs.ts";
import { chatPlay } from "./case-script.ts";

const TIMEOUTS = { firstEventMs: 60_000, stallMs: 60_000 };

// workerd's `scheduler.wait`. The pool uses it to wait for slower origins, and here there are none.
globalThis.scheduler ??= { wait: async () => {} };

export function turnOf(request = {}) {
  return readChatRequest({ model: GPT_OSS, messages: [{ role: "user", content: "Hello" }], ...request }).turn;
}

export function messagesTurnOf(request) {
  const body = { model: GPT_OSS, messages: [{ role: "user", content: "Hello" }], ...request };
  return readMessagesRequest(body, { hasStorage: false, tokens: { open() {} } }).turn;
}

/** A body that gives one event to each of workerd's `readAtLeast` calls, which Node's streams lack. */
function bodyOf(events) {
  let unread = Buffer.alloc(0);
  const readAtLeast = async (_, view) => {
    if (!unread.length) unread = Buffer.from(events.next().value?.data ?? "");
    const length = unread.copy(view);
    unread = unread.subarray(length);
    return { value: view.subarray(0, length), done: length === 0 };
  };
  return { getReader: () => ({ readAtLeast }) };
}

/** With no socket, a fault of any kind is a body that ends after so many tokens. */
function* untilFault(events, { fault }) {
  let count = 0;
  for (const event of events) {
    if (count++ === fault?.after) return;
    yield event;
  }
}

/** A pool of one scripted vLLM with these options. `settings` are the entries of `MODELS`, once read. */
export function poolOf(origin, settings = new Map()) {
  const vllm = new ScriptedVllm(origin);
  const fetch = async (path, { method, headers, body }) => {
    const reply = await vllm.answer({ method, path, headers, raw: body, receivedAt: 0 });
    if ("status" in reply) return Response.json(reply.body, { status: reply.status });
    const response = new Response(null, { headers: { "content-type": "text/event-stream" } });
    return Object.defineProperty(response, "body", {
      value: bodyOf(untilFault(vllm.eventsOf(reply.play, reply.ask), reply.play)),
    });
  };
  return new Pool([new OriginClient({ name: "in process", url: "", headers: {} }, fetch)], settings);
}

function summaryOf(events) {
  const ofType = (wanted) => events.filter(({ type }) => type === wanted);
  const joined = (type) => ofType(type).reduce((all, { text }) => all + text, "");
  return {
    content: joined("text"),
    reasoning: joined("reasoning"),
    calls: ofType("call").flatMap(({ closed }) => (closed ? { name: closed.name, arguments: closed.arguments } : [])),
    finish: ofType("finish")[0]?.reason,
    repairs: [...new Set(ofType("repair").map(({ name }) => name))].sort(),
  };
}

/**
 * Runs a Chat request: `{content, reasoning, calls, finish, repairs}`, with `error` in place of `finish` if it fails.
 * `origin` takes the scripted vLLM's options, of which only `script` is needed. Holds and delays take a socket.
 *
 * With `stopsAtFault`, the turn is stopped where it would ask again, and `fault` names the rescue that it would take.
 * `off` lists the rescues to turn off. A `pool` takes the place of `origin`, for turns that share an isolate.
 * `read` makes the turn of a request to another API, and `rescues` takes the place of the default policy.
 */
export async function runTurn(request, origin, setup = {}) {
  const { stopsAtFault = false, off = [], pool, profiles, read = turnOf, rescues } = setup;
  const turn = read(request);
  const stopper = new AbortController();
  const events = [];
  let generations = 0;
  const script = (ask) => {
    if (++generations > 1 && stopsAtFault) stopper.abort(clientLeft());
    return stopper.signal.aborted ? { status: 499, body: {} } : origin.script(ask);
  };
  const options = {
    pool: pool ?? poolOf({ ...origin, script }),
    profiles: profiles ?? new Profiles(() => {}),
    rescues: rescues ?? { off: new Set(off), followUps: LIMITS.followUps },
    timeouts: TIMEOUTS,
    signal: stopper.signal,
    waitUntil() {},
  };
  try {
    await generate(turn, options)((batch) => void events.push(...batch));
    return summaryOf(events);
  } catch (thrown) {
    if (!(thrown instanceof TurnError)) throw thrown;
    if (!stopper.signal.aborted) return { ...summaryOf(events), error: thrown.message };
    const fault = events.findLast(({ type, name }) => type === "repair" && RESCUES.includes(name))?.name;
    return { ...summaryOf(events), fault };
  }
}

/**
 * `runTurn` on an origin that answers with each of `plays`, and with the last from there on. It also gives the `asks`.
 *
 * `origin.refuses(body)` gives the words in which any route refuses a request, or nothing. `settings` are the Worker's.
 */
export async function playTurn(request, plays, { origin: { refuses, ...origin } = {}, settings = {}, read } = {}) {
  const asks = [];
  let played = 0;
  const refusalOf = ({ body }) => (refuses?.(body) ? refusal(400, refuses(body)) : undefined);
  const script = (ask) => {
    asks.push(ask);
    if (refusalOf(ask)) return refusalOf(ask);
    const play = plays[Math.min(++played, plays.length) - 1];
    return typeof play === "function" ? play(ask) : play;
  };
  const sample = (ask) => refusalOf(ask) ?? { reasoning: "Hm" };
  const tokenize = (ask) => {
    const body = { tokens: ask.tokens.map(({ id }) => id), token_strs: ask.tokens.map(({ text }) => text) };
    return refusalOf(ask) ?? { status: 200, body };
  };
  const pool = poolOf(
    { sample, routes: { "/tokenize": tokenize }, ...origin, script },
    readSetting(settings, "MODELS"),
  );
  return { ...(await runTurn(request, undefined, { pool, read, rescues: readConfig(settings).rescues })), asks };
}

/**
 * What one generation of gpt-oss's amounts to, when `split` cuts it into reads. With the rescue for a JSON answer on,
 * the proxy would hang up where that answer opens, and none of it would be read.
 */
export function readHarmony(text, split, { finish, ...request } = {}) {
  return runTurn(
    request,
    { script: () => ({ text, finish, split }) },
    { stopsAtFault: true, off: ["response_format"] },
  );
}

const chatProfiles = new Map();

/** Samples each kind of origin once, since thousands of turns are played on it. */
function profilesFor(kind) {
  const profileOf = (member, model) => {
    if (!chatProfiles.has(kind)) chatProfiles.set(kind, new Profiles(() => {}).profileOf(member, model));
    return chatProfiles.get(kind);
  };
  return { profileOf, doubt() {} };
}

/** What one reply on the chat route amounts to, when `split` cuts each of its fields into reads. */
export function readChat(reply, split, { model = QWEN, ...request } = {}, opensThink = false) {
  const origin = {
    models: [{ id: model, opensThink, lacksHarmony: true }],
    script: () => ({ ...chatPlay(reply), split }),
  };
  // A faulty call beside a valid one is asked for again. The same reply comes back, and the valid call is delivered.
  const stopsAtFault = !(reply.tool_calls?.length > 1);
  return runTurn({ model, ...request }, origin, { stopsAtFault, profiles: profilesFor(`${model} ${opensThink}`) });
}
