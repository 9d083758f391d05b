// Python's clients, straight to the proxy and through LiteLLM.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../bench/free-port.mjs";
import { HERE, pythonTools } from "./install.mjs";
import { DONE, job } from "./job.mjs";
import { GPT_OSS, inRig, KEY } from "./rig.mjs";

const APIS = ["chat", "responses", "messages"];
const SDKS = ["openai/chat", "openai/responses", "anthropic/messages"];
/** Longer than the chunk time-out that jobs.py gives LangChain. */
const SILENCE_MS = 12_000;

const QUIET = {
  LANGSMITH_TRACING: "false",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  LITELLM_LOCAL_AUTOROUTER_PRESETS: "True",
  LITELLM_LOCAL_BLOG_POSTS: "True",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_POLICY_TEMPLATES: "True",
};

const weather = job([
  ["get_weather", { city: "Oslo" }],
  ["get_weather", { city: "Bergen" }],
]);

/** With `holds`, the origin goes silent in the middle of the first call, which the proxy is holding. */
async function runJob(edge, sandbox, client, { url = edge.url, key = KEY, model = GPT_OSS, holds = false } = {}) {
  const first = (ask) => ({
    ...weather.play(ask),
    hold: holds ? { after: "Oslo", until: sleep(SILENCE_MS) } : undefined,
  });
  edge.origin.play(first, weather.play);
  const args = [join(HERE, "python/jobs.py"), client, url, key, model];
  const env = url === edge.url ? QUIET : { ...QUIET, THROUGH_GATEWAY: "1" };
  assert.equal(await sandbox.run(join(pythonTools("sdks"), "python"), args, env), DONE);
  assert.match(weather.verify(edge.origin.asks).at(-1), /Sleet in Oslo.*Sleet in Bergen/s);
}

async function throughLiteLlm(edge, sandbox) {
  const gateway = { url: `http://127.0.0.1:${await freePort()}`, key: "sk-gateway-key", model: "gpt-oss" };
  const config = sandbox.setUp("litellm.yaml", "litellm.yaml", edge.url);
  const args = ["--config", config, "--host", "127.0.0.1", "--port", new URL(gateway.url).port, "--telemetry", "False"];
  const options = sandbox.options({ ...QUIET, EDGE_API_KEY: KEY, LITELLM_MASTER_KEY: gateway.key });
  const server = spawn(join(pythonTools("litellm"), "litellm"), args, {
    ...options,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exit = once(server, "exit");
  try {
    while (!(await fetch(`${gateway.url}/health/liveliness`).catch(() => {}))?.ok) {
      assert.equal(server.exitCode, null, "LiteLLM did not start");
      await sleep(500);
    }
    for (const client of SDKS) {
      await runJob(edge, sandbox, client, gateway).catch((error) => assert.fail(`${client}: ${error.message}`));
    }
    const priced = await fetch(`${gateway.url}/v1/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${gateway.key}`, "content-type": "application/json" },
      body: JSON.stringify({ model: gateway.model, messages: [{ role: "user", content: "Hello" }] }),
    });
    assert.ok(Number(priced.headers.get("x-litellm-response-cost")) > 0, "LiteLLM put no price on a turn");
  } finally {
    server.kill();
    await exit;
  }
}

const direct = (client, options) => inRig((edge, sandbox) => runJob(edge, sandbox, client, options));

export const PYTHON = [
  ...[...SDKS, ...APIS.map((api) => `pydantic-ai/${api}`)].map((client) => [`Python ${client}`, direct(client)]),
  ...APIS.map((api) => [
    `Python langchain/${api}, silent past its time-out`,
    direct(`langchain/${api}`, { holds: true }),
  ]),
  ["LiteLLM carries all three APIs, and prices a turn", inRig(throughLiteLlm)],
];
