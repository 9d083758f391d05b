// The demo's day of traffic. Its turns really run, against the scripted origin. Only their times are made up.

import { readChatRequest } from "../api/chat/request.ts";
import { generate } from "../generate/index.ts";
import { DEMO_GPT_OSS, DEMO_QWEN, type DemoWords, FIRST_EXAMPLE } from "../inspector/demo-examples.ts";
import type { Ledger } from "../memory/open-store.ts";
import { Observation } from "../observe/observation.ts";
import { conversationHash } from "../observe/side.ts";
import { translated } from "../observe/translated.ts";
import type { AppContext } from "../server/env.ts";
import { generateOptions } from "../server/services.ts";
import { captureStore } from "../server/stores.ts";
import { newId } from "../turn/id.ts";
import type { Store } from "../turn/store.ts";
import type { Accounted } from "./accounted.ts";
import { accounted } from "./accounted.ts";
import { keepCapture } from "./capture.ts";
import type { TurnLine } from "./log-lines.ts";
import { Tally, TOTALS_TTL_SECONDS } from "./tally.ts";

/** The record that says that the day has been filled. */
const FILLED = "filled";
/** What goes wrong in some turns of each model, on either side. */
const FAULTS: Record<string, DemoWords[]> = {
  [DEMO_GPT_OSS]: ["empty turn", "swallowed call", "bad arguments", "broken stream"],
  [DEMO_QWEN]: ["leaked call", "empty turn", "leaked call", "bad arguments"],
};
/** It is odd, so that each fault falls on both sides in turn. */
const FAULT_EVERY = 5;

/** Fills the last day, once a day. */
export async function fillDemo(c: AppContext, store: Store & Ledger, hours: number[]): Promise<void> {
  if ((await store.read([FILLED])).size) return;
  await store.write([{ id: FILLED, value: true }]);
  const options = { ...generateOptions(c), signal: new AbortController().signal };
  const tally = new Tally();

  async function play(name: string, number: number, time: number): Promise<void> {
    const faults = FAULTS[name] ?? [];
    const fault = number % FAULT_EVERY ? "" : faults[Math.floor(number / FAULT_EVERY / 2) % faults.length];
    const messages = [{ role: "user", content: `What is the weather in Oslo? (${number} ${fault})` }];
    const turn = { ...readChatRequest({ ...FIRST_EXAMPLE.request, model: name, messages }).turn, trace: true };
    const observation = new Observation(await options.pool.resolve(name, options.waitUntil), options);
    const served =
      number % 2
        ? { stream: translated(turn, observation), replay: observation.replay(turn) }
        : { stream: generate(turn, options) };
    const { facts, capture } = await new Promise<Accounted>((ended) => {
      accounted(turn, () => served, ended)(() => {}).catch(() => {});
    });
    const line: TurnLine = {
      event: "turn",
      request_id: newId("req_"),
      key: "demo",
      route: "/v1/chat/completions",
      ...facts,
    };
    tally.addTurn(line, conversationHash(turn), time);
    if (capture) await keepCapture(captureStore(c, TOTALS_TTL_SECONDS), line, capture);
  }

  // The middle of the day is the busiest.
  const times = hours.flatMap((hour, at) =>
    Array<number>(Math.round(5 - 3 * Math.cos((2 * Math.PI * at) / hours.length))).fill(hour),
  );
  await Promise.all(Object.keys(FAULTS).flatMap((name) => times.map((time, number) => play(name, number, time))));
  await tally.write(store);
}
