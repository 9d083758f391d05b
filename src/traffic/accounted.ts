import type { Inspection } from "../inspector/inspection.ts";
import { Recorder } from "../inspector/recorder.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Turn } from "../turn/turn.ts";
import type { TurnFacts } from "./log-lines.ts";
import { resultOf } from "./result.ts";
import { TurnAccount } from "./turn-account.ts";

/** One turn as it is to be served. */
export interface ServedTurn {
  stream: TurnStream;
  /** Only for an observed turn: what the proxy would have made of the reply. It runs once the turn has finished. */
  replay?: TurnStream;
}

/** What became of a turn, with its trace if that is to be kept. */
export interface Accounted {
  facts: TurnFacts;
  capture?: Inspection;
}

/** The store takes about 8 MB in one read, and the end of a prompt says most. */
const MAX_PROMPT = 1_000_000;

/**
 * Passes a turn on, and gives its account once it has ended. No part of the turn waits for that.
 *
 * @param turn With `trace`, a turn that fails or is rescued is captured.
 */
export function accounted(
  { model, trace }: Pick<Turn, "model" | "trace">,
  serve: () => ServedTurn | Promise<ServedTurn>,
  onEnd: (account: Promise<Accounted>) => void,
): TurnStream {
  const account = new TurnAccount();
  let recorder = trace ? new Recorder() : undefined;
  let replay: TurnStream | undefined;

  async function judge(stream: TurnStream): Promise<Pick<TurnFacts, "would_repair" | "would_fail">> {
    const would = new TurnAccount();
    recorder &&= new Recorder();
    await would
      .watch(recorder?.record(stream) ?? stream)(() => {})
      .catch(() => {});
    if (would.error) recorder?.fail(would.error);
    return { would_repair: would.repairs, would_fail: would.error?.code };
  }

  async function close(): Promise<Accounted> {
    if (account.error) recorder?.fail(account.error);
    const would = replay && !account.error ? await judge(replay) : undefined;
    const facts: TurnFacts = { mode: replay ? "observed" : "mended", ...account.facts(model), ...would };
    const result = resultOf(facts);
    if (!recorder || (result !== "failed" && result !== "rescued")) return { facts };
    return { facts: { ...facts, captured: true }, capture: shortened(recorder.inspection) };
  }

  const stream = account.watch(async (sink) => {
    const serving = await serve();
    replay = serving.replay;
    await (recorder?.record(serving.stream) ?? serving.stream)(sink);
  });
  return (sink) => stream(sink).finally(() => onEnd(close()));
}

function shortened({ prompt = "", turns, ...rest }: Inspection): Inspection {
  // A follow-up's `change` may be all of its prompt. The page shows its `addition`.
  for (const generation of turns.flatMap(({ generations }) => generations)) generation.change = undefined;
  return { ...rest, turns, prompt: prompt.length > MAX_PROMPT ? `…${prompt.slice(-MAX_PROMPT)}` : prompt };
}
