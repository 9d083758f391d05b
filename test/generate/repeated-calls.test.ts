import { describe, expect, test } from "vitest";
import { WEATHER } from "../support/harmony.ts";
import { playTurn } from "../support/in-process.ts";
import { jobOrigin, weatherIn } from "../support/job.ts";
import { hermesCall } from "../support/template-model.ts";

const callsFor = (cities) => [...cities].map(weatherIn);
/** Up, down, left and right, in an order that never goes round. */
const moves = (count) =>
  Array.from({ length: count }, (_, at) => "udlr"[Math.floor(at * at * Math.SQRT2) % 4]).join("");

describe.each(["chat", "raw"])("on the %s route", (route) => {
  async function deliveredOf(cities, { finish, settings, max_tokens } = {}) {
    const calls = callsFor(cities);
    const text = calls.map((made) => hermesCall(made.name, made.arguments)).join("\n");
    const setup = { origin: jobOrigin(), settings: { MODELS: { m: { route } }, ...settings } };
    const turn = await playTurn({ model: "m", tools: [WEATHER], max_tokens }, [{ calls, text, finish }], setup);
    return { ...turn, cities: turn.calls.map((made) => JSON.parse(made.arguments).city).join("") };
  }

  test.each([
    ["five in rotation up to the limit", "abcde".repeat(8), "length", "abcde"],
    ["two in rotation, which the limit ends within a round", "abababa", "length", "ab"],
    ["a rotation after other calls", `xy${"abc".repeat(6)}`, "length", "xyabc"],
    ["five in rotation, 399 in all", "abcde".repeat(80).slice(0, -1), "length", "abcde"],
    ["200 repeats in no order, up to the limit", moves(200), "length", "udlr"],
    ["150 rounds of two, before any limit", "ab".repeat(150), undefined, "ab"],
    ["32 rounds of ten, before any limit", "abcdefghij".repeat(32), undefined, "abcdefghij"],
  ])("%s are each delivered once", async (_, written, finish, cities) => {
    const repairs = expect.arrayContaining(["repeated_calls"]);
    expect(await deliveredOf(written, { finish })).toMatchObject({ cities, finish: "tool_calls", repairs });
  });

  test.each([700, 701, 705, 711, 717])(
    "a rotation that a limit of %i tokens cuts is delivered once",
    async (max_tokens) => {
      expect(await deliveredOf("abcde".repeat(30), { max_tokens })).toMatchObject({
        cities: "abcde",
        finish: "tool_calls",
      });
    },
  );

  test.each([
    ["100 rounds of two", "ab".repeat(100)],
    ["31 rounds of ten", "abcdefghij".repeat(31)],
    ["300 moves", moves(300)],
    ["moves whose last ones go round", `${moves(40)}${"udlr".repeat(5)}`],
  ])("%s that the model ends by itself are all delivered", async (_, cities) => {
    expect(await deliveredOf(cities)).toMatchObject({ cities, finish: "tool_calls", repairs: [] });
  });

  test("a short list of moves that the limit cuts is delivered as far as it got", async () => {
    const { cities, repairs } = await deliveredOf(moves(30), { finish: "length" });
    // A server's parser may have closed the last call, which the chat route therefore leaves out.
    expect(cities).toBe(moves(route === "chat" ? 29 : 30));
    expect(repairs).not.toContain("repeated_calls");
  });

  test("with the rescue off, a rotation is delivered whole", async () => {
    const cities = "ab".repeat(150);
    expect((await deliveredOf(cities, { settings: { RESCUES_OFF: "repeated_calls" } })).cities).toBe(cities);
  });
});
