import { EventStream } from "../api/event-stream.ts";
import type { Services } from "../api/services.ts";
import { clientLeft } from "../turn/error.ts";

const PROBE_MS = 250;

/**
 * Answers with JSON that may take long to make, and stops the work if the client leaves. workerd notices that only at
 * a write, so spaces go out ahead of the JSON.
 *
 * @param cannotFail Whether `work` is now sure to give an answer. Until then the status is not known, and nothing is sent.
 */
export async function watchedReply(
  work: Promise<object>,
  cannotFail: () => boolean,
  services: Pick<Services, "stop" | "waitUntil">,
): Promise<Response> {
  const soon = (): Promise<object | undefined> => Promise.race([work, scheduler.wait(PROBE_MS).then(() => undefined)]);
  let answer = await soon();
  while (!answer && !cannotFail()) answer = await soon();
  if (answer) return Response.json(answer);

  const client = new EventStream(() => services.stop(clientLeft()));
  const write = async (): Promise<void> => {
    for (; !answer; answer = await soon()) await client.write(" ");
    await client.write(JSON.stringify(answer));
    await client.close();
  };
  services.waitUntil(write());
  const headers = new Headers(client.response.headers);
  headers.set("content-type", "application/json");
  // A compressor would hold the spaces back.
  headers.set("content-encoding", "identity");
  return new Response(client.response.body, { headers });
}
