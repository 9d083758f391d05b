import { APIS } from "./apis.mjs";
import { KEY } from "./client.mjs";
import { generate } from "./stage.mjs";
import { GPT_OSS, QWEN, startOrigin } from "./start-origin.mjs";
import { startPortkey } from "./start-portkey.mjs";
import { startWorkerd } from "./start-workerd.mjs";

/** Starts the origin and a process for each proxy. An arm is one way to reach the origin: a process, an API and a model. */
export async function startArms(bundle, inspectorPort) {
  const origin = await startOrigin(generate);
  const portkey = await startPortkey(origin.url);
  const startPeer = (file) =>
    startWorkerd({ script: new URL(`peers/${file}`, import.meta.url), settings: { ORIGIN: origin.url } });
  const passthrough = await startPeer("passthrough.js");
  const parseOnly = await startPeer("parse-only.js");
  const settings = { ORIGINS: origin.url, API_KEYS: KEY };
  const edge = await startWorkerd({ script: bundle, settings, hasStorage: true, inspectorPort });

  const arm = (name, server, api = APIS.chat, model = GPT_OSS) => ({ ...server, name, api, model });
  return {
    direct: arm("no proxy", origin),
    passthrough: arm("passthrough Worker", passthrough),
    parseOnly: arm("read and JSON.parse", parseOnly),
    portkey: arm("Portkey", portkey),
    ours: [
      arm("Chat, gpt-oss", edge),
      arm("Responses, gpt-oss", edge, APIS.responses),
      arm("Messages, gpt-oss", edge, APIS.messages),
      arm("Chat, chat route", edge, APIS.chat, QWEN),
    ],
    close: () => Promise.all([edge, parseOnly, passthrough, portkey, origin].map((server) => server.close())),
  };
}
