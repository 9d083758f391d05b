import { expect, test } from "vitest";
import { GatherSize } from "../../src/origin/gather-size.ts";

const EVENT_BYTES = 340;

const paced = (count, ms, from = 0) => Array.from({ length: count }, (_, at) => from + (at + 1) * ms);

/** Reads events that arrive at these times. Gives each read's number of events, and how long its oldest waited. */
function readsOf(arrivals) {
  const size = new GatherSize();
  const reads = [];
  for (let at = 0; at < arrivals.length; ) {
    const batch = arrivals.slice(at, at + Math.ceil(size.bytes / EVENT_BYTES));
    at += batch.length;
    size.took(batch.length * EVENT_BYTES, Math.floor(batch.at(-1)));
    reads.push({ events: batch.length, waited: batch.at(-1) - batch[0] });
  }
  return reads;
}

test("the first four events are read one by one, however fast they come", () => {
  const counts = readsOf(paced(20, 0)).map(({ events }) => events);
  expect(counts.slice(0, 5)).toEqual([1, 1, 1, 1, 2]);
});

test.each([10, 30, 45, 70, 100, 150, 200, 400, 2000])("at %i tokens/s no token waits over 33 ms", (rate) => {
  const waits = readsOf(paced(500, 1000 / rate, 5000)).map(({ waited }) => waited);
  expect(Math.max(...waits)).toBeLessThanOrEqual(33);
});

test("uneven arrivals leave the size steady", () => {
  const arrivals = paced(500, 5).map((time, at) => time + (at % 3));
  const steady = readsOf(arrivals).slice(10, -1);
  expect(new Set(steady.map(({ events }) => events))).toEqual(new Set([7]));
});

test("an origin that slows down delays only the two reads in which it does", () => {
  const reads = readsOf([...paced(100, 5), ...paced(30, 100, 500)]);
  expect(reads.filter(({ waited }) => waited > 33).length).toBeLessThanOrEqual(2);
});

test("a slow origin that catches up after a pause is not taken for a fast one", () => {
  const arrivals = [...paced(10, 100), ...paced(3, 0, 1300), ...paced(10, 100, 1300)];
  expect(readsOf(arrivals).map(({ waited }) => waited)).toEqual(Array(23).fill(0));
});

test("a stall holds back at most 2,400 bytes", () => {
  const size = new GatherSize();
  for (let read = 0; read < 20; read++) size.took(16_000, 0);
  expect(size.bytes).toBe(2400);
});
