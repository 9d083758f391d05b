import { setTimeout as sleep } from "node:timers/promises";
import { failStream, startOrigin } from "../../bench/start-origin.mjs";
import { chatSteps, harmonySteps, withEvents } from "../../bench/vllm-events.mjs";

const TOKEN_MS = 80;

/** Two origins that play `turns`, a map from each question to its turn. `running` holds the requests not yet closed. */
export async function startFailingOrigins(turns) {
  const running = new Set();
  const start = async (index, port) => {
    const generate = (ask, response) => {
      const request = { turn: turns.get(/Turn \d+-\d+\./.exec(ask.raw)[0]), index };
      running.add(request);
      response.once("close", () => running.delete(request));
      return play(request.turn, ask, response);
    };
    return startOrigin(generate, port);
  };
  const servers = [await start(0), await start(1)];

  return {
    urls: servers.map(({ url }) => url),
    running,
    /** Takes down the busier origin with all its connections, for a while. Gives the number of streams that this cut. */
    async crash(downMs) {
      const loads = servers.map((_, at) => [...running].filter(({ index }) => index === at).length);
      const index = loads.indexOf(Math.max(...loads));
      servers[index].close();
      await sleep(downMs);
      servers[index] = await start(index, servers[index].port);
      return loads[index];
    },
    close: () => servers.map((server) => server.close()),
  };
}

async function play(turn, ask, response) {
  const fault = ++turn.generations <= turn.fault?.failures ? turn.fault : undefined;
  const events = withEvents(stepsLeft(turn, ask.body), ask);
  await sleep(turn.queueMs ?? 0);
  for (const { at, data } of events) {
    if (response.destroyed) return;
    if (at === fault?.after) return failStream(fault.kind, response);
    await new Promise((written) => response.write(data, written));
    await sleep(turn.isLate ? 0 : TOKEN_MS);
  }
  response.end();
}

/** Like a model, an origin writes on from what the request says has been written. */
function stepsLeft({ reply, question }, { prompt, messages }) {
  if (!messages) return stepsAfter(prompt.split(`${question}<|end|><|start|>assistant`)[1], harmonySteps(reply));
  const { role, content } = messages.at(-1);
  if (role !== "assistant") return chatSteps(reply);
  return chatSteps({ ...reply, reasoning: [], text: tokensAfter(content, reply.text) });
}

function stepsAfter(written, steps) {
  const tokens = steps.map(({ text }) => text);
  return tokensAfter(written, tokens).map((text) => ({ text }));
}

/** A follow-up that misquotes the turn gets a reply that cannot pass for the right one. */
function tokensAfter(written, tokens) {
  if (!tokens.join("").startsWith(written)) return ["The follow-up misquoted the turn."];
  let offset = 0;
  return tokens.flatMap((token) => {
    const rest = token.slice(Math.max(0, written.length - offset));
    offset += token.length;
    return rest || [];
  });
}
