import { once } from "node:events";
import { Agent, request } from "node:http";
import { createParser } from "eventsource-parser";
import { TOOL_NAME } from "./workload.mjs";

export const KEY = "bench-key";

/** An idle connection is dropped before any server would drop it, so that no request races a close. */
const agent = new Agent({ keepAlive: true, timeout: 500 });

/** Posts JSON text, and gives the response when its headers have come. */
export async function post(url, body, { headers, signal }) {
  const allHeaders = { "content-type": "application/json", authorization: `Bearer ${KEY}`, ...headers };
  const outgoing = request(url, { method: "POST", agent, signal, headers: allHeaders });
  // A failure after the headers is thrown by the response as well.
  outgoing.on("error", () => {}).end(body);
  const [response] = await once(outgoing, "response");
  return response.setEncoding("utf8");
}

/** Reads a stream's chunks as one API's events. `progress` says how much text had been shown by each chunk's time. */
export function readTurn(api, chunks) {
  const turn = newTurn();
  const parser = createParser({ onEvent: ({ data }) => data === "[DONE]" || api.read(JSON.parse(data), turn) });
  for (const { text, at } of chunks) {
    parser.feed(text);
    turn.progress.push({ shown: turn.reasoning.length + turn.text.length, at });
  }
  return turn;
}

/** The same for a reply that is not streamed. */
export function readWholeTurn(api, chunks) {
  const turn = newTurn();
  api.readWhole(JSON.parse(chunks.map(({ text }) => text).join("")), turn);
  return turn;
}

function newTurn() {
  return { reasoning: "", text: "", tool: "", args: "", isFinished: false, error: undefined, progress: [] };
}

/** Why a turn is not exactly the reply that the model wrote, if it is not. */
export function flawIn(turn, reply) {
  if (turn.error) return `it ended in an error: ${turn.error.message}`;
  if (!turn.isFinished) return "it ended with neither its finish nor an error";
  if (turn.tool !== (reply.args.length ? TOOL_NAME : "")) return `its call is to "${turn.tool}"`;
  // A call that the proxy reads from a family's own syntax is printed anew, with other white space.
  const read = { ...turn, args: reply.unparsed ? JSON.stringify(JSON.parse(turn.args)) : turn.args };
  const part = ["reasoning", "text", "args"].find((name) => read[name] !== reply[name].join(""));
  return part && `its ${part} differs (${turn[part].length} characters for ${reply[part].join("").length})`;
}
