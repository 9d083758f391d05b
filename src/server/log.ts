import { TurnError } from "../turn/error.ts";
import type { Finish, Sink, TurnStream } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";

export interface RequestLabels {
  request_id: string;
  /** The key's label, never the key. */
  key: string;
}

interface TurnLabels extends RequestLabels {
  route: string;
  model: string;
}

/** Passes a turn on, and writes one line of JSON when it ends: names and numbers, never anyone's text. */
export function logged(stream: TurnStream, labels: TurnLabels): TurnStream {
  return (sink) => runLogged(stream, sink, labels);
}

async function runLogged(stream: TurnStream, sink: Sink, labels: TurnLabels): Promise<void> {
  const began = Date.now();
  const origins: string[] = [];
  const repairs = new Set<RepairName>();
  let firstToken: number | undefined;
  let finish: Finish | undefined;
  let error: TurnError | undefined;
  try {
    await stream((batch) => {
      for (const event of batch) {
        if (event.type === "generation") origins.push(event.origin);
        else if (event.type === "start") firstToken = Date.now() - began;
        else if (event.type === "repair") repairs.add(event.name);
        else if (event.type === "finish") finish = event;
      }
      return sink(batch);
    });
  } catch (thrown) {
    error = TurnError.from(thrown);
    throw error;
  } finally {
    const line = {
      event: "turn",
      ...labels,
      // A name that no origin serves is only the client's text.
      model: origins.length ? labels.model.slice(0, 200) : undefined,
      origin: origins.at(-1),
      outcome: finish?.reason ?? error?.code,
      first_token_ms: firstToken,
      duration_ms: Date.now() - began,
      tokens: finish?.usage,
      repairs: [...repairs],
      follow_ups: Math.max(0, origins.length - 1),
      stack: error && stackOf(error),
    };
    console.log(JSON.stringify(line));
  }
}

/** Most failures of storage are not shown to the client, so this is where the operator learns of them. */
export function logStorageFailure(labels: RequestLabels): void {
  console.warn(JSON.stringify({ event: "storage_failure", ...labels }));
}

/** Logs a bug that was met outside any turn. */
export function logBug(requestId: string, error: TurnError): void {
  console.error(JSON.stringify({ event: "bug", request_id: requestId, stack: stackOf(error) }));
}

/** Where an unexpected error was thrown. Its message is left out, since that may quote a prompt. */
function stackOf({ cause }: TurnError): string[] | undefined {
  if (!(cause instanceof Error)) return undefined;
  const frames = (cause.stack ?? "").replace(cause.message, "").split("\n").slice(0, 8);
  return frames.map((frame) => frame.trim());
}
