import * as z from "zod";
import { headerOf, renderPrompt } from "../../harmony/render.ts";
import { CALL, CHANNEL, STOP_IDS, spellingOf } from "../../harmony/tokens.ts";
import { parseJson } from "../../json/json-text.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { askChat, payloadsOf } from "./ask-chat.ts";
import type { Model } from "./check-server.ts";
import { MISSING_FLAG } from "./compare.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";
import { fitsSchema } from "./judge.ts";
import { objectOf, WEATHER } from "./tools.ts";

/** What a model wrote, or why it did not. */
interface Probe {
  text: string;
  error?: string;
}

const HELLO = [{ role: "user" as const, content: "Say hello." }];
const FEW_TOKENS = 8;
const GRAMMAR_TOKENS = 512;

/** The prompt never shows this schema, so only a grammar can make a model fit it. */
const UNGUESSABLE = objectOf({ proof: { type: "string", enum: ["violet-otter-47"] } });

const completion = z.object({ choices: z.array(z.object({ text: z.string().nullish() })) });
const tokenized = z.object({ tokens: z.array(z.number()), count: z.number() });

/** Tries each thing that the proxy needs of a server for this model. */
export async function checkModel(origin: Endpoint, model: Model): Promise<Finding[]> {
  const first = await (model.isHarmony ? checkControlTokens : checkGeneration)(origin, model);
  if (first.status === "fail") return [first];
  return [
    first,
    await checkTokenize(origin, model),
    await checkGrammar(origin, model),
    await checkTools(origin, model),
  ];
}

async function checkGeneration(origin: Endpoint, { id }: Model): Promise<Finding> {
  const { error } = await askChat(origin, { model: id, messages: HELLO, max_tokens: FEW_TOKENS, stream: true });
  if (!error) return ok("generation", "/v1/chat/completions answers.");
  return fail("generation", `/v1/chat/completions fails: ${error}`, "Check the key, and that this is a chat model.");
}

async function checkControlTokens(origin: Endpoint, { id }: Model): Promise<Finding> {
  const prompt = renderPrompt({ messages: HELLO });
  const { text, error } = await complete(origin, { model: id, prompt, max_tokens: FEW_TOKENS });
  if (error) {
    return fail(
      "generation",
      `/v1/completions fails: ${error}`,
      "The proxy needs that route for gpt-oss. Let it through any gateway.",
    );
  }
  if (text.includes(CHANNEL)) return ok("control-tokens", "/v1/completions keeps Harmony's control tokens.");
  const advice = "The server must honour skip_special_tokens: false. Check that no gateway drops that field.";
  return fail("control-tokens", `The reply has no ${CHANNEL}: "${origin.quote(text)}"`, advice);
}

async function checkTokenize(origin: Endpoint, { id, isHarmony }: Model): Promise<Finding> {
  const tokens = await origin
    .send("/tokenize", { model: id, prompt: CALL, add_special_tokens: false })
    .then(async (response) => tokenized.parse(await response.json()).tokens)
    .catch(() => undefined);
  if (!tokens) {
    const loss = isHarmony
      ? "the proxy estimates a prompt's length, and breaks up text that spells a control token"
      : "the proxy cannot see the chat template, so a follow-up starts the turn again";
    return warn(
      "tokenize",
      "/tokenize does not answer as vLLM's does.",
      `Let it through any gateway. Without it, ${loss}.`,
    );
  }
  const hasHarmony = tokens.map(spellingOf).join("") === CALL;
  if (hasHarmony === isHarmony) return ok("tokenize", "/tokenize answers.");
  const setting = origin.quote(JSON.stringify({ [id]: { format: hasHarmony ? "harmony" : "generic" } }));
  const detail = `The tokenizer ${hasHarmony ? "is" : "is not"} gpt-oss's, but the model's name or MODELS says otherwise.`;
  return warn("tokenize", detail, `Set MODELS to ${setting}`);
}

async function checkGrammar(origin: Endpoint, { id, isHarmony }: Model): Promise<Finding> {
  const { text, error } = await (isHarmony ? completeUnderGrammar : chatUnderGrammar)(origin, id);
  if (fitsSchema(text, UNGUESSABLE)) return ok("grammar", "A JSON schema is enforced.");
  const detail = error
    ? `A request with a JSON schema fails: ${error}`
    : `A JSON schema is not enforced: "${origin.quote(text)}"`;
  const advice =
    "Check the server's structured-output settings, and any gateway. The proxy can only check JSON and ask again.";
  return warn("grammar", detail, advice);
}

async function completeUnderGrammar(origin: Endpoint, model: string): Promise<Probe> {
  const prompt = renderPrompt({ messages: HELLO }) + headerOf({ kind: "answer" });
  const grammar = { guided_json: UNGUESSABLE, structured_outputs: { json: UNGUESSABLE } };
  const { text, error } = await complete(origin, { model, prompt, max_tokens: GRAMMAR_TOKENS, ...grammar });
  return { text: text.replace(/<\|\w+\|>$/, ""), error };
}

async function chatUnderGrammar(origin: Endpoint, model: string): Promise<Probe> {
  const { content, reasoning, error } = await askChat(origin, {
    model,
    messages: HELLO,
    max_tokens: GRAMMAR_TOKENS,
    stream: true,
    response_format: { type: "json_schema", json_schema: { name: "proof", schema: UNGUESSABLE } },
    chat_template_kwargs: { enable_thinking: false },
  });
  // Where the JSON is filed, or what stands around it, is for the proxy to mend. Here it only has to be there.
  const written = reasoning + content;
  return { text: /\{[^{]*\}(?=[^{]*$)/.exec(written)?.[0] ?? written, error };
}

async function checkTools(origin: Endpoint, { id, isHarmony }: Model): Promise<Finding> {
  const body = { model: id, messages: HELLO, tools: [WEATHER], max_tokens: FEW_TOKENS, stream: true };
  const { error } = await askChat(origin, body);
  if (!error) return ok("tools", "/v1/chat/completions takes tools.");
  const detail = `/v1/chat/completions refuses tools: ${error}`;
  if (!MISSING_FLAG.test(error)) return warn("tools", detail, "See the server's log.");
  const reason = isHarmony
    ? "The proxy does not need them for gpt-oss, but a comparison does."
    : "For a known family the proxy can do without them, at one more request a turn, but a comparison cannot.";
  return warn("tools", detail, `Start the server with the flags that it names. ${reason}`);
}

/** The raw text of a completion, asked for as the proxy asks. */
async function complete(origin: Endpoint, fields: JsonObject): Promise<Probe> {
  const raw = { add_special_tokens: false, skip_special_tokens: false, stop_token_ids: STOP_IDS, stream: true };
  let text = "";
  try {
    const response = await origin.send("/v1/completions", { ...fields, ...raw });
    if (!response.ok) return { text, error: await origin.describeRefusal(response) };
    for await (const payload of payloadsOf(response)) {
      const reply = completion.safeParse(parseJson(payload)).data;
      if (!reply) return { text, error: origin.quoteError(payload) };
      text += reply.choices[0]?.text ?? "";
    }
    return { text };
  } catch (thrown) {
    return { text, error: origin.describeFailure(thrown) };
  }
}
