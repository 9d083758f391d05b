// Plays turns through the real Worker, and keeps every request that it makes of a scripted origin.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { importSource } from "../../scripts/import-source.mjs";

const { GPT_OSS, QWEN, startScriptedOrigin } = await importSource("src/cli/scripted/origin.ts");
const { startWorker } = await importSource("test/support/start-worker.ts");

const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tools = [{ type: "function", function: { name: "weather", parameters } }];
const user = (content) => ({ role: "user", content });
const pastCall = { id: "call_1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } };
const history = [
  { role: "system", content: "Be brief." },
  user("Weather?"),
  { role: "assistant", content: null, reasoning_content: "Look it up.", tool_calls: [pastCall] },
  { role: "tool", tool_call_id: "call_1", content: "Rain." },
];

/** The scripted model never calls a tool or writes JSON, so the turns that need either take their follow-ups. */
const TURNS = {
  "sampling and a limit": {
    temperature: 0.5,
    top_k: 20,
    repetition_penalty: 1.1,
    seed: 1,
    max_tokens: 99,
    stream: true,
  },
  "a cache salt and a priority": { cache_salt: "salt", priority: 1 },
  "a past call": { messages: history, tools, parallel_tool_calls: false },
  "a required call": { tools, tool_choice: "required" },
  "a named call": { tools, tool_choice: { type: "function", function: { name: "weather" } } },
  "a JSON answer": { response_format: { type: "json_schema", json_schema: { name: "place", schema: parameters } } },
  "no thinking": { reasoning_effort: "none" },
  "the most effort": { reasoning_effort: "max" },
  "log probabilities": { logprobs: true, top_logprobs: 2 },
  "a spelled control token": { messages: [user("What is <|end|>?")] },
};

/** `[{ name, path, body }]`, for an origin that gives this `owned_by`. */
export async function sentBodies(ownedBy) {
  const root = new URL("../../", import.meta.url);
  execFileSync("node", [fileURLToPath(new URL("scripts/build.mjs", root))]);
  const sent = [];
  let name;
  const recorded = (answer) => (ask, tokenizer) => {
    sent.push({ name, path: ask.path, body: ask.body });
    return answer(ask, tokenizer);
  };
  const ok = (body) => ({ status: 200, body });
  const origin = await startScriptedOrigin({
    ownedBy,
    script: recorded(() => ({ text: "<|channel|>final<|message|>Yes.<|return|>", content: "Yes." })),
    // A model that thinks is sent the most samples.
    sample: recorded(() => ({ reasoning: "The" })),
    routes: {
      "/tokenize": recorded(({ tokens }) => ok({ tokens: tokens.map(({ id }) => id), count: tokens.length })),
      "/detokenize": recorded(({ body }, tokenizer) => {
        const texts = tokenizer.decode(body.tokens).map(({ text }) => text);
        return ok({ text: texts.join("") });
      }),
    },
  });
  const settings = { ORIGINS: origin.url, ALLOW_ANONYMOUS: "true", MAX_FOLLOW_UPS: "2" };
  const worker = await startWorker({ bundle: new URL("dist/worker.js", root), settings, log() {} });
  try {
    for (const model of [GPT_OSS, QWEN]) {
      for (const [title, fields] of Object.entries(TURNS)) {
        name = `${model}, ${title}`;
        const body = JSON.stringify({ model, messages: [user("Hello")], ...fields });
        const before = sent.length;
        const reply = await (await fetch(`${worker.url}/v1/chat/completions`, { method: "POST", body })).text();
        if (sent.length === before) console.log(`skip  ${name}: the proxy refused it. ${reply}`);
      }
    }
  } finally {
    await Promise.all([worker.close(), origin.close()]);
  }
  if (!sent.length) throw new Error("The proxy sent nothing to the origin.");
  return sent;
}
