import { DEMO_GPT_OSS, DEMO_QWEN } from "../../inspector/demo-examples.ts";
import { type ScriptedOrigin, startScriptedOrigin } from "../scripted/origin.ts";
import type { Script } from "../scripted/script.ts";
import { playChat } from "./chat.ts";
import { playHarmony } from "./harmony.ts";

/** Slow enough to see that a reply streams. */
const TOKEN_DELAY_MS = 4;
/** So much of each prompt is said to be cached. */
const CACHED_SHARE = 0.8;

/** Starts the origin that stands in for vLLM when none is given. */
export function startDemoOrigin(): Promise<ScriptedOrigin> {
  const script: Script = (ask) => ({
    ...(ask.body.messages ? playChat(ask) : playHarmony(ask)),
    delay: TOKEN_DELAY_MS,
    cached: Math.floor(CACHED_SHARE * ask.promptTokens),
  });
  return startScriptedOrigin({
    script,
    models: [
      { id: DEMO_GPT_OSS, max_model_len: 131072 },
      { id: DEMO_QWEN, max_model_len: 40960, lacksHarmony: true },
    ],
  });
}
