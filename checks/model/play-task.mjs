// Plays one task as a client would, and measures at the origin what it cost.
import { setTimeout as sleep } from "node:timers/promises";
import { askChat, Endpoint, judge } from "./doctor.mjs";
import { MODEL } from "./install.mjs";
import { MAX_TOKENS } from "./tasks.mjs";
import { wastedTokens } from "./wasted-tokens.mjs";

const MAX_JOB_TURNS = 6;
const TURN_LIMIT_MS = 4 * 3600_000;
/** Time for the last tokens of a dying origin to get out. */
const FLUSH_MS = 1500;
/** Node's `fetch` gives up after five silent minutes, which a queue for the CPU can take. */
const IMPATIENT = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/;

async function playTurn({ setUp, arm, fields, vocabulary }, task, request) {
  const { seed, killAt } = task;
  const { model, relay, urls } = setUp;
  const before = relay.exchanges.length;
  const exchanges = () => relay.exchanges.slice(before).filter(({ sent }) => sent && JSON.parse(sent).seed === seed);
  const kill = killAt && { at: killAt, now: () => sleep(FLUSH_MS).then(() => exchanges().at(-1).reset()) };
  const { generations } = model.watch(seed, kill);

  const streamed = { stream: true, stream_options: { include_usage: true } };
  const body = { model: MODEL, max_tokens: MAX_TOKENS, ...fields, ...request, seed, ...streamed };
  const seen = await askChat(new Endpoint(urls[arm], {}, TURN_LIMIT_MS, {}), body);
  if (seen.error) await setUp.checkHealth();
  while (generations.some(({ isRunning }) => isRunning)) await sleep(50);
  if (IMPATIENT.test(seen.error)) return playTurn({ setUp, arm, fields, vocabulary }, task, request);

  const tokens = generations.flatMap(({ output }) => output).map((id) => vocabulary.bytesOf(id));
  const { fault, isRight } = judge({ ...task, request }, seen);
  return {
    seen,
    isRight,
    figures: {
      fault,
      generations: generations.length,
      sampled: tokens.length,
      wasted: wastedTokens(tokens, seen),
      isKilled: generations.some(({ isKilled }) => isKilled) || undefined,
      repairs: seen.report?.repairs.length ? seen.report.repairs : undefined,
    },
    transcript: {
      request: body,
      seen,
      generations: generations.map(({ prompt, output, hasGrammar }) => ({
        prompt: vocabulary.textOf(prompt),
        output: vocabulary.textOf(output),
        hasGrammar,
      })),
      exchanges: exchanges(),
    },
  };
}

function resultOf(world, call) {
  try {
    return world.runTool(call.name, JSON.parse(call.arguments));
  } catch {
    return { error: "The arguments are not a JSON object." };
  }
}

/** The client runs each call and sends back the content and the calls, but never the reasoning. */
async function playJob(player, job) {
  const world = job.start();
  const messages = [...job.request.messages];
  const turns = [];
  while (turns.length < MAX_JOB_TURNS) {
    turns.push(await playTurn(player, job, { ...job.request, messages: [...messages] }));
    const { error, content, calls } = turns.at(-1).seen;
    if (error || !calls.length) break;
    const toolCalls = calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
    messages.push({ role: "assistant", content, tool_calls: toolCalls });
    for (const call of calls) {
      messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(resultOf(world, call)) });
    }
  }
  return { turns, isRight: world.isDone() };
}

/**
 * Returns the task's `result`, which holds no text, and the `transcript` of each turn.
 * @param player The `setUp`, the `arm` to send to, `fields` for every request, and the model's `vocabulary`.
 */
export async function playTask(player, task) {
  const only = task.start ? undefined : await playTurn(player, task, task.request);
  const { turns, isRight } = only ? { turns: [only], isRight: only.isRight } : await playJob(player, task);
  const about = { setUp: player.setUp.name, arm: player.arm, task: task.id, group: task.group };
  return {
    result: { ...about, isRight, turns: turns.map(({ figures }) => figures) },
    transcript: turns.map(({ transcript }) => transcript),
  };
}
