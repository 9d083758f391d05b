import { importSource } from "../scripts/import-source.mjs";

export const { failStream, GPT_OSS, startScriptedOrigin } = await importSource("src/cli/scripted/origin.ts");
export const QWEN = "Qwen/Qwen3-30B-A3B";

const CONTEXT = 131_072;
const CHARACTERS_PER_TOKEN = 4.2;

/** Starts the scripted vLLM, with token counts by estimate. `generate(ask, response)` writes each stream. */
export function startOrigin(generate, port = 0, { models = [GPT_OSS, QWEN], whole, ...options } = {}) {
  return startScriptedOrigin({
    port,
    models: models.map((model) => ({ id: model, max_model_len: CONTEXT, ...(model.id && model) })),
    countTokens: ({ body, raw }) => Math.ceil((body.prompt ?? raw).length / CHARACTERS_PER_TOKEN),
    routes: { "/tokenize": tokenize },
    // The first token of a model that thinks, behind a reasoning parser.
    sample: () => ({ reasoning: "The" }),
    script: (ask) => (ask.body.stream ? { stream: (response) => generate(ask, response) } : whole(ask)),
    ...options,
  });
}

/** Every id is listed, as vLLM does, since reading them is part of what asking costs. */
function tokenize({ promptTokens: count, body }) {
  const tokens = Array.from({ length: count }, (_, at) => (at * 7919) % 60_000);
  const token_strs = body.return_token_strs ? tokens.map(() => " word") : null;
  return { status: 200, body: { count, max_model_len: CONTEXT, tokens, token_strs } };
}
