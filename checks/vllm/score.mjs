// Plays lists of cases through the proxy, or through vLLM's own chat route, and counts the results.
import { judgeLoosely, judgeStrictly } from "./judge.mjs";
import { playCase } from "./play-case.mjs";

const SLOWLY = { secondsPerToken: 0.025 };

const nameOf = (script, stream) => `${script.id}, ${stream ? "streamed" : "whole"}`;

/** How many cases the proxy gets right. It prints each failure. */
export async function scoreProxy(rig, cases, stream) {
  let right = 0;
  for (const script of cases) {
    try {
      judgeStrictly(await playCase(rig, rig.proxy.url, script, stream), script, rig.model.generations);
      right++;
    } catch (error) {
      console.log(`FAIL ${nameOf(script, stream)}: ${error.message.slice(0, 1500)}`);
    }
  }
  return { right, total: cases.length };
}

async function askChatRoute(rig, script, stream) {
  const reply = await playCase(rig, rig.vllm.url, script, stream);
  try {
    judgeLoosely(reply, script);
    return { verdict: "right" };
  } catch (error) {
    return { verdict: reply.blocked ? "prevented" : "wrong", why: error.message };
  }
}

/** How many cases vLLM's chat route gets right, and how many its grammar keeps the model from writing. */
export async function scoreChatRoute(rig, cases, stream, verbose) {
  const score = { right: 0, prevented: 0, wrong: 0, total: cases.length };
  for (const script of cases) {
    let result = await askChatRoute(rig, script, stream);
    // Old releases lose text when several tokens share a chunk. That depends on load, so it is kept out of the score.
    if (stream && result.verdict === "wrong") result = await askChatRoute(rig, { ...script, ...SLOWLY }, stream);
    score[result.verdict]++;
    if (verbose && result.why) console.log(`  vLLM alone, ${nameOf(script, stream)}: ${result.why.slice(0, 200)}`);
  }
  return score;
}

/** The same case with every tool marked `strict`, which asks vLLM for a grammar over the whole turn. */
export function withStrictTools(script) {
  const tools = script.request.tools?.map((tool) => ({ ...tool, function: { ...tool.function, strict: true } }));
  return { ...script, request: { ...script.request, tools } };
}
