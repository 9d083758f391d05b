// Rewrites test/recordings/vllm with what real vLLM servers reply to the proxy's requests.
//   node checks/vllm/record.mjs
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { THINKING_WRITER } from "./families.mjs";
import { ROOT } from "./install.mjs";
import { playCase, requestFor } from "./play-case.mjs";
import { CHAT_RECORDINGS, HARMONY_RECORDINGS } from "./recorded-cases.mjs";
import { asksForSample } from "./samples.mjs";
import { startRig, VERSIONS } from "./start-rig.mjs";
import { THINKING } from "./start-vllm.mjs";

const FOLDER = join(ROOT, "test/recordings/vllm");

/** Writes a reply as it came, and returns its path inside the folder. */
function keep(version, name, reply) {
  const file = `${version}/${name}.${reply.startsWith("data:") ? "sse" : "json"}`;
  mkdirSync(join(FOLDER, version), { recursive: true });
  writeFileSync(join(FOLDER, file), reply);
  return file;
}

async function exchangesOf(rig, script) {
  if (!script.direct) {
    await playCase(rig, rig.proxy.url, { ...script, secondsPerToken: 0.02 }, true);
    return rig.relay.exchanges.filter((exchange) => !asksForSample(exchange));
  }
  const { route, body } = script.direct;
  const response = await fetch(rig.vllm.url + route, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...body, stream: true }),
  });
  return [{ path: route, status: response.status, reply: await response.text() }];
}

async function record(version, cases, modelsName, modelFlags) {
  const rig = await startRig(version, modelFlags, { writer: modelFlags && THINKING_WRITER });
  const models = keep(version, modelsName, await (await fetch(`${rig.vllm.url}/v1/models`)).text());
  const entries = [];
  for (const script of cases) {
    const request = await requestFor(rig, script);
    const exchanges = await exchangesOf(rig, script);
    const generation = exchanges.find(({ path }) => path.endsWith("/completions"));
    const tokenized = exchanges.find(({ path }) => path === "/tokenize");
    entries.push({
      id: script.id,
      version,
      request,
      models,
      tokenize: tokenized && keep(version, `${script.id}.tokenize`, tokenized.reply),
      route: generation.path,
      status: generation.status,
      file: keep(version, script.id, generation.reply),
      // How many generations the engine ran means nothing in a replay.
      expect: { ...script.expect, generations: undefined },
    });
  }
  rig.stop();
  return entries;
}

const index = [];
for (const version of VERSIONS) {
  index.push(...(await record(version, HARMONY_RECORDINGS, "models")));
  index.push(...(await record(version, CHAT_RECORDINGS, "chat-models", THINKING)));
}
writeFileSync(join(FOLDER, "index.json"), `[\n${index.map((entry) => JSON.stringify(entry)).join(",\n")}\n]\n`);
console.log(`Kept ${index.length} recordings in ${FOLDER}`);
process.exit(0);
