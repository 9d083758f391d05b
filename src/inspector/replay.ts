import type { Next } from "hono";
import { readChatRequest } from "../api/chat/request.ts";
import { replay } from "../generate/replay.ts";
import type { AppContext } from "../server/env.ts";
import { readBody } from "../server/read-body.ts";
import { TurnError } from "../turn/error.ts";
import type { Inspection, ReplayInspection } from "./inspection.ts";
import { type PastedOutput, readPastedOutput } from "./pasted-output.ts";
import { REPLAY_MODEL, recordingOf } from "./pasted-recording.ts";
import { Recorder } from "./recorder.ts";

const MAX_BYTES = 64 * 1024;

/** A replay that needs no key counts against the rate limit by the caller's address. */
export async function limitReplay(c: AppContext, next: Next): Promise<void> {
  const allowed = await c.env.RATE_LIMITER?.limit({ key: c.req.header("cf-connecting-ip") ?? "" });
  if (allowed?.success === false) {
    throw new TurnError("rate_limit_exceeded", "This address has made too many requests. Try again shortly.");
  }
  await next();
}

/** `POST /inspector/replay`: runs pasted output through the real pipeline, up to where that would ask again. */
export async function replayOutput(c: AppContext): Promise<Response> {
  const pasted = readPastedOutput(await readBody(c, MAX_BYTES));
  const messages = [{ role: "user", content: "…" }];
  const { turn } = readChatRequest({ model: REPLAY_MODEL, messages, ...pasted.toolFields });
  const recorder = new Recorder();
  // Nothing is known of the server, so the text is searched as if no parser had read it.
  const profile = { format: pasted.format.name };
  const stream = replay({ ...turn, trace: true }, recordingOf(pasted), profile, { off: new Set(), followUps: 1 });
  const { inspection } = recorder;
  try {
    await recorder.record(stream)(() => {});
  } catch (thrown) {
    if (inspection.prompt === undefined || !(thrown instanceof TurnError)) throw thrown;
    recorder.fail(thrown);
  }
  return Response.json(asReplay(inspection, pasted));
}

/** Leaves out the prompt, which was made up, and tells the follow-up apart from what really happened. */
function asReplay({ turns, explanations, error }: Inspection, pasted: PastedOutput): ReplayInspection {
  const { text, reading, otherReadings, format, notes, hints } = pasted;
  const generations = turns[0]?.generations ?? [];
  const [asked] = generations.splice(1);
  const spans = generations[0]?.spans ?? [];
  const read = spans.reduce((length, span) => length + ("text" in span ? span.text.length : 0), 0);
  const last = spans.at(-1);
  const followUp =
    asked && last && "repair" in last
      ? { rescue: last.repair, route: asked.route, change: asked.change, addition: asked.addition }
      : undefined;
  const assumed = { reading, otherReadings, format: format.name, notes, hints };
  return { turns, explanations, error, ...assumed, unread: text.slice(read), followUp };
}
