// The one place where a profile is made. It fills the profile in as the samples come back, so that a turn which can
// wait no longer has what is known by then.
import type { Engine, RenderedPrompt } from "../engines/engine.ts";
import { type Format, formatOfTemplate, GENERIC } from "../formats/index.ts";
import { beginsThought, thoughtAfter, turnMarkersIn } from "../formats/spellings.ts";
import { type ThinkingFields, type ThinkingMode, thinkingFields } from "../formats/thinking.ts";
import type { OriginClient } from "../origin/client.ts";
import type { Model } from "../origin/find-model.ts";
import type { JsonObject } from "../turn/turn.ts";
import { formatOf, type Profile, thoughtIn } from "./profile.ts";
import { KNOWN_REFUSALS } from "./refusals.ts";
import { type FirstToken, Sampler } from "./sampler.ts";
import { ANSWER, FORCED_CALL, JSON_ANSWER, QUESTION, SHOWN, SYSTEM, step, TOOLS } from "./samples.ts";

const EFFORTS = { default: undefined, on: "medium", off: "none" } as const;

/** Whether a model's name and `MODELS` leave nothing to ask: the proxy renders and parses for it, or mends nothing. */
export function needsNoSamples({ id, root, base, format, setting }: Model): boolean {
  if (setting.repairs === false && !format.ownPrompt) return true;
  const plainNames = format.ownPrompt?.proof.plainNames;
  return plainNames !== undefined && (setting.format !== undefined || plainNames.test(base?.[0] ?? root ?? id));
}

/** @returns Whether every sample was answered. */
export async function buildProfile(client: OriginClient, model: Model, profile: Profile): Promise<boolean> {
  const sampler = new Sampler(client, model.id);
  const readVersion = async (): Promise<boolean> => {
    const isKnown = await client.learnVersion();
    profile.version = client.version;
    return isKnown;
  };
  const [isVersionKnown] = await Promise.all([readVersion(), sampleModel(sampler, client.engine, model, profile)]);
  return isVersionKnown && !sampler.hasFailed;
}

async function sampleModel(sampler: Sampler, engine: Engine, model: Model, profile: Profile): Promise<void> {
  const proof = model.format.ownPrompt?.proof;
  // `gpt-oss-distilled` may well be a Qwen checkpoint. Its tokenizer can rule the name out, though never in.
  if (proof && (await sampler.tokenize(proof.text))?.includes(proof.id) !== false) return;
  if (proof) profile.format = GENERIC.name;

  const withCall = await sampleFamily(sampler, model, profile);
  if (formatOf(profile).ownPrompt) return;
  if (profile.canRender) {
    const accepted = await sampleRefusals(sampler, profile);
    await Promise.all([sampleEndings(sampler, profile), sampleMarkerIds(sampler, profile, [...withCall, ...accepted])]);
  }
  await sampleParsers(sampler, engine, profile);
}

/** Finds the family by how the template prints a call. Gives that print, if there is one. */
async function sampleFamily(sampler: Sampler, model: Model, profile: Profile): Promise<RenderedPrompt[]> {
  let sampled = await sampler.render({ messages: [QUESTION, ...step(), ANSWER, QUESTION], tools: TOOLS });
  // A template that knows no tools refuses their results.
  if (sampled.refusal !== undefined) sampled = await sampler.render({ messages: [QUESTION] });
  const { value: prompt } = sampled;
  if (prompt || !sampler.hasFailed) profile.canRender = prompt !== undefined;
  if (!prompt) return [];

  const shown = formatOfTemplate(prompt.ending);
  const isRuledOut = model.setting.format !== undefined || (shown?.ownPrompt && model.format.ownPrompt);
  // A name is never proof, but it tells a family's relatives apart better than a template does.
  if (shown && !isRuledOut && shown.family !== formatOf(profile).family) profile.format = shown.name;
  const has = (text: string): boolean => prompt.ending.includes(text);
  profile.adaptations = has(SHOWN.description) && has(SHOWN.result) && !has(SHOWN.argument) ? ["calls-in-text"] : [];
  return [prompt];
}

/** Finds what the template refuses. Gives its prints of the samples that it took. */
async function sampleRefusals(sampler: Sampler, profile: Profile): Promise<RenderedPrompt[]> {
  const results = await Promise.all(KNOWN_REFUSALS.map(({ sample }) => sample && sampler.render(sample)));
  const needed = KNOWN_REFUSALS.filter(({ words }, at) => words.test(results[at]?.refusal ?? ""));
  profile.adaptations = [...(profile.adaptations ?? []), ...needed.map(({ adaptation }) => adaptation)];
  return results.flatMap((result) => result?.value ?? []);
}

async function sampleEndings(sampler: Sampler, profile: Profile): Promise<void> {
  const format = formatOf(profile);
  const messages = [...(profile.adaptations?.includes("no-system") ? [] : [SYSTEM]), QUESTION, ANSWER, QUESTION];
  const sampleMode = async (mode: ThinkingMode): Promise<string | undefined> => {
    const { value: prompt } = await sampler.render({ messages, ...thinkingIn(profile, mode) });
    if (!prompt) return undefined;
    profile.thought = { ...profile.thought, [mode]: thoughtAfter(format, prompt.ending) };
    if (mode === "default") profile.turnMarkers = turnMarkersIn(format, prompt.ending);
    return prompt.ids.join();
  };
  const [usual, on, off] = await Promise.all([sampleMode("default"), sampleMode("on"), sampleMode("off")]);
  if (on && off && on !== off && (usual === on || usual === off)) profile.thinksByDefault = usual === on;
}

async function sampleMarkerIds(sampler: Sampler, profile: Profile, prompts: RenderedPrompt[]): Promise<void> {
  const { specialTokens } = formatOf(profile);
  const printed = new Map<string, number>();
  for (const { ids, spellings = [] } of prompts) {
    for (const [at, spelling] of spellings.entries()) {
      const id = ids.at(at - spellings.length);
      if (id !== undefined && specialTokens.includes(spelling)) printed.set(spelling, id);
    }
  }
  const [first] = printed;
  if (first && (await sampler.tokenize(first[0]))?.includes(first[1]) === false) {
    profile.markerIds = Object.fromEntries(printed);
  }
}

async function sampleParsers(sampler: Sampler, engine: Engine, profile: Profile): Promise<void> {
  const format = formatOf(profile);
  const keepsMarkers = format.specialTokens.length > 0 && engine.keepsSpecialTokens;
  const plain = { messages: [QUESTION] };
  const request = { ...plain, ...thinkingIn(profile, "on"), ...keepsMarkers };
  let sampled = await sampler.firstToken({ ...request, tools: TOOLS, tool_choice: "auto" });
  if (sampled.value && engine.parsesCalls) profile.hasToolParser = true;
  if (engine.lacksToolParser(sampled.refusal ?? "")) {
    profile.hasToolParser = false;
    sampled = await sampler.firstToken({ ...request, tools: TOOLS, tool_choice: "none" });
    const withoutTools = profile.canRender ? (await sampler.render(request)).value : undefined;
    if (sampled.value && withoutTools)
      profile.hidesToolsUnderNone = sampled.value.promptTokens === withoutTools.ids.length;
  }
  const isPlain = sampled.refusal !== undefined;
  const { value: token } = isPlain ? await sampler.firstToken(plain) : sampled;
  if (!token) return;

  profile.hasReasoningParser = showsReasoningParser(
    token,
    format,
    thoughtIn(profile, isPlain ? "default" : "on") === "open",
  );
  const mayHaveThought = !token.content && !isPlain;
  if (!mayHaveThought || !profile.canRender || !engine.continuesRendered) return;
  const thinksUnder = async (constraint: JsonObject): Promise<boolean | undefined> => {
    const { value: forced } = await sampler.firstToken({ ...request, ...constraint });
    return forced && stillThinks(forced, token);
  };
  const [call, answer] = await Promise.all([
    profile.hasToolParser ? thinksUnder(FORCED_CALL) : undefined,
    thinksUnder(JSON_ANSWER),
  ]);
  profile.thinksBefore = { call, answer };
}

function showsReasoningParser(
  { reasoning, content }: FirstToken,
  format: Format,
  isInThought: boolean,
): boolean | undefined {
  if (reasoning) return true;
  // Nothing at all is a closing marker that a parser took, from a model that had nothing to think.
  if (isInThought) return !content;
  return beginsThought(format, content) ? false : undefined;
}

/** Whether a model that began with a thought when it was free still does so under a grammar. */
function stillThinks(forced: FirstToken, free: FirstToken): boolean | undefined {
  if (forced.id !== undefined && forced.id === free.id) return true;
  if (forced.reasoning) return !/^\s*[[{]/.test(forced.reasoning);
  return forced.content || forced.id !== undefined ? false : undefined;
}

function thinkingIn(profile: Profile, mode: ThinkingMode): ThinkingFields {
  const { template } = formatOf(profile);
  const fields = thinkingFields({ effort: EFFORTS[mode], isOnByDefault: false, options: undefined }, template);
  const takesOptions = ![...(template.adaptations ?? []), ...(profile.adaptations ?? [])].includes(
    "no-template-options",
  );
  // Where there is no scale, `none` goes out as `low`, which a server may take for turning thinking on.
  const effort = mode === "off" && fields.reasoning_effort !== "none" ? undefined : fields.reasoning_effort;
  return { reasoning_effort: effort, chat_template_kwargs: takesOptions ? fields.chat_template_kwargs : undefined };
}
