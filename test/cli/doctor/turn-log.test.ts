import { expect, test } from "vitest";
import { TurnLog } from "../../../src/cli/doctor/turn-log.ts";

const FOR_EVER = 3_600_000;
const turn = (id, follow_ups) =>
  JSON.stringify({ event: "turn", client_request_id: id, follow_ups, repairs: ["empty_turn"] });

test("a turn's line is found whether it comes before it is asked for or after, among other output", async () => {
  const log = new TurnLog();
  log.add(turn("early", 1));
  const late = log.reportOf("late", FOR_EVER);
  setTimeout(() => {
    for (const line of ["workerd/io/worker.c++: info", turn("other", 9), turn("late", 3)]) log.add(line);
  }, 20);
  expect(await log.reportOf("early", FOR_EVER)).toEqual({ repairs: ["empty_turn"], generations: 2 });
  expect(await late).toEqual({ repairs: ["empty_turn"], generations: 4 });
});

test("a request that ran no turn is not waited for", async () => {
  const log = new TurnLog();
  log.add(JSON.stringify({ event: "request", client_request_id: "refused" }));
  expect(await log.reportOf("refused", FOR_EVER)).toBeUndefined();
});

test("a line that never comes is given up", async () => {
  expect(await new TurnLog().reportOf("lost", 10)).toBeUndefined();
});
