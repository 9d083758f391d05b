// Plays one case: scripts the model, asks a server, and returns the reply.
import { importSource } from "../../scripts/import-source.mjs";
import { askChat, PATIENCE_MS } from "./ask-chat.mjs";
import { MODEL } from "./start-vllm.mjs";

const { restOfAny } = await importSource("test/support/case-script.ts");

const REPEATS = 3000;
const SECONDS_PER_TOKEN = 0.002;

/** A real generation stops only at a stop token, so a case that shows none gets the one that its turn calls for. */
function firstText({ output, repeat, finish, dies, expect }) {
  if (repeat) return output + repeat.repeat(REPEATS);
  if (finish === "length" || dies || /<\|(call|return)\|>/.test(output)) return output;
  return output.replace(/<\|end\|>$/, "") + (expect.tool_calls?.length ? "<|call|>" : "<|return|>");
}

/** Under a grammar the model writes `forced`. Otherwise it finishes the follow-up that the prompt has begun. */
function followUpText({ forced, followUps = [], expect }, { constrained, prompt }) {
  if (constrained) return `${forced ?? expect.content}<|return|>`;
  return restOfAny(followUps, prompt) ?? "<|return|>";
}

/** A chat model writes its next reply, less any beginning of it that the prompt already holds. */
function chatText(reply, { prompt }) {
  const begun = prompt.split("</think>\n\n").at(-1);
  return reply.startsWith(begun) ? reply.slice(begun.length) : reply;
}

function textFor(script, generation, position) {
  if (script.replies) return chatText(script.replies[position] ?? "", generation);
  return position < (script.request.n ?? 1) ? firstText(script) : followUpText(script, generation);
}

/** How many tokens vLLM makes of a text. */
async function countTokens(vllmUrl, prompt) {
  const response = await fetch(`${vllmUrl}/tokenize`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ prompt, add_special_tokens: false }),
  });
  return (await response.json()).count;
}

/** The client's request. Where the limit ends a case's output, `max_tokens` falls there, for vLLM to enforce. */
export async function requestFor({ vllm }, { request, output, finish }) {
  const limit = finish === "length" && { max_tokens: await countTokens(vllm.url, output) };
  return { model: MODEL, ...request, ...limit };
}

/** Asks `url`, which is the proxy's or vLLM's. The reply has `blocked` if a grammar forbade the script. */
export async function playCase(rig, url, script, stream) {
  const { model, relay } = rig;
  const request = { ...(await requestFor(rig, script)), stream };
  relay.play(script.fault);
  const forbidden = model.play((generation, position) => {
    const text = textFor(script, generation, position);
    return { text, dies: script.dies, secondsPerToken: script.secondsPerToken ?? SECONDS_PER_TOKEN };
  });
  // A `steered` case is about what comes of the token that the grammar puts in the place of the script's.
  const blocked = script.steered ? new AbortController().signal : forbidden;
  let reply;
  try {
    reply = await askChat(url, request, AbortSignal.any([blocked, AbortSignal.timeout(PATIENCE_MS)]));
  } catch (error) {
    reply = { error: { text: `${error.message} ${error.cause?.message ?? ""}` } };
  }
  if (!script.dies && !(await model.settles())) throw new Error("a generation was left running");
  return blocked.aborted ? { blocked: true, error: { text: blocked.reason.message } } : reply;
}
