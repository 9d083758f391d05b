// Made-up runs, for the functions that only read them.
import { TASKS } from "../../../src/cli/doctor/tasks.ts";

const TURNS = {
  "+": { isRight: true },
  "-": { isRight: false },
  x: { isRight: false, fault: "markup" },
  e: { isRight: false, fault: "error", error: "HTTP 502" },
  f: { isRight: false, fault: "error", error: "HTTP 400: requires --tool-call-parser" },
};

/**
 * Each word is a task, and each letter a run of it: right (+), well-formed but wrong (-), ill-formed (x), an error (e),
 * or refused for lack of a flag (f).
 */
export function runOf(proxy, { origin = proxy, ...fields } = {}) {
  const turn = (letter) => ({ calls: [], totalMs: 1, ...TURNS[letter] });
  const words = proxy.split(" ");
  const trials = words.flatMap((word, task) =>
    [...word].map((letter, run) => ({
      task: TASKS[task].id,
      proxy: turn(letter),
      origin: turn(origin.split(" ")[task][run]),
    })),
  );
  const plan = { runs: words[0].length, concurrency: 4, maxTokens: 2048, stream: true };
  return { version: 2, origin: "http://a", model: { id: "m" }, plan, checks: [], trials, ...fields };
}
