import { APIS } from "../../bench/apis.mjs";
import { GPT_OSS, QWEN } from "../../bench/start-origin.mjs";
import { answerOf, callOf, toolsOf } from "../../bench/workload.mjs";

const FAULTS = ["reset", "end", "error", "stall"];
/** At the origin's pace this lasts over a minute, so a request that the proxy forgets cannot end by itself in time. */
const ENDLESS = 1200;

const ordinary = (seed) => (seed % 5 < 2 ? callOf(60, seed) : answerOf(60, seed));

/**
 * How clients and origins behave, and how many of a round's turns do so. An origin fails `failures` times, each
 * after `after` events. Only where `mayFail` is set does an error count as a right ending.
 */
const ROLES = [
  { role: "steady", count: 172, plan: (seed) => ({ reply: ordinary(seed) }) },
  { role: "slow reader", count: 100, plan: (seed) => ({ reply: ordinary(seed), pauseMs: 400 }) },
  // These two come on top, after the crash: their replies are too long for any context to resume them in.
  {
    role: "stopped reader",
    count: 2,
    plan: (seed) => ({ reply: flood(seed), stopMs: 6000, api: "chat", isLate: true }),
  },
  { role: "leaves in the text", count: 60, plan: (seed) => ({ reply: answerOf(ENDLESS, seed), leaves: true }) },
  { role: "leaves in a call", count: 24, plan: (seed) => ({ reply: callOf(ENDLESS, seed), leaves: true }) },
  {
    role: "leaves before a token",
    count: 24,
    plan: (seed) => ({ reply: answerOf(ENDLESS, seed), queueMs: 8000, leaves: true }),
  },
  {
    role: "origin fails once",
    count: 96,
    plan: (seed) => ({ reply: ordinary(seed), fault: faultOf(seed, 1, 5 + ((seed * 7) % 55)), mayFail: true }),
  },
  {
    role: "origin always fails",
    count: 24,
    plan: (seed) => ({ reply: ordinary(seed), fault: faultOf(seed, Infinity, seed % 7), mayFail: true }),
  },
];

/** One round's turns. Each role meets every API with both kinds of model. */
export function planTurns(round) {
  const turns = ROLES.flatMap(({ role, count, plan }) =>
    Array.from({ length: count }, (_, at) => ({
      role,
      api: Object.keys(APIS)[at % 3],
      model: at % 2 ? QWEN : GPT_OSS,
      tools: toolsOf(2),
      generations: 0,
      ...plan(round * 1000 + at),
    })),
  );
  return turns.map((turn, at) => ({ ...turn, question: `Turn ${round}-${at}.` }));
}

/** Stalling at every try would only make the round long. */
function faultOf(seed, failures, after) {
  const kinds = failures > 1 ? FAULTS.slice(0, -1) : FAULTS;
  return { kind: kinds[Math.floor(seed / 6) % kinds.length], failures, after };
}

/** Nearly the longest turn allowed, in a few large events: enough to fill the sockets of a client that stops reading. */
function flood(seed) {
  const { reasoning, text } = answerOf(8000, seed);
  const page = reasoning.join("");
  const pages = Array.from({ length: 100 }, (_, at) => `Page ${at}: ${page} `);
  return { reasoning: pages, text: text.slice(0, 10), args: [] };
}
