// The one place where a profile is made. It fills the profile in as the samples come back, so that a turn which can
// wait no longer has what is known by then.
import type { Engine, RenderedPrompt } from "../engines/engine.ts";
import type { AdaptationName } from "../families/adaptation-names.ts";
import { type Format, formatOfTemplate, GENERIC } from "../families/index.ts";
import type { ThinkingMode } from "../families/thinking.ts";
import { beginsThought, thoughtAfter, turnMarkersIn } from "../markup/spellings.ts";
import type { OriginClient } from "../origin/client.ts";
import type { Model } from "../origin/find-model.ts";
import type { JsonObject } from "../turn/turn.ts";
import { formatOf, type Profile, thoughtIn } from "./profile.ts";
import { KNOWN_REFUSALS } from "./refusals.ts";
import { instructionsFor, needs, thinkingIn, thoughtFor } from "./sample-fields.ts";
import { sampleFormat } from "./sample-format.ts";
import { sampleHistory } from "./sample-history.ts";
import { type FirstToken, type Sampled, Sampler } from "./sampler.ts";
import { ANSWER, FORCED_CALL, JSON_ANSWER, QUESTION, SHOWN, step, TOOLS } from "./samples.ts";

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

  // Samples that do not depend on each other share a round trip, since a new isolate's first turn waits for them.
  const [withCall, refusals] = await Promise.all([sampleFamily(sampler, model, profile), sampleRefusals(sampler)]);
  if (formatOf(profile).ownPrompt) return;
  if (profile.canRender) profile.adaptations = [...(profile.adaptations ?? []), ...refusals.needed];
  const conversation = withCall[0]?.ending ?? "";
  if (isWorthLearning(model, profile, conversation)) {
    profile.format = (await sampleFormat(sampler, profile, conversation)) ?? profile.format;
  }
  const endings = profile.canRender ? sampleEndings(sampler, profile) : undefined;
  await Promise.all([
    endings,
    profile.canRender && sampleHistory(sampler, profile),
    sampleMarkerIds(sampler, profile, [...withCall, ...refusals.accepted]),
    sampleParsers(sampler, engine, profile, endings),
  ]);
}

/** A format is trusted as it is where the operator has chosen it, or where the model's name and its template agree on it. */
function isWorthLearning({ setting, format: named }: Model, profile: Profile, conversation: string): boolean {
  const isAgreed = profile.format === named.name && formatOfTemplate(conversation)?.family === named.family;
  // A template that wants a thought in every turn has refused that conversation.
  const mayPrintCalls = conversation.includes(SHOWN.argument) || needs(profile, "always-reasoning-field");
  return setting.format === undefined && !isAgreed && mayPrintCalls;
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

/** Finds what the template refuses, and gives its prints of the samples that it took. */
async function sampleRefusals(sampler: Sampler): Promise<{ needed: AdaptationName[]; accepted: RenderedPrompt[] }> {
  const results = await Promise.all(KNOWN_REFUSALS.map(({ sample }) => sample && sampler.render(sample)));
  const refusals = KNOWN_REFUSALS.filter(({ words }, at) => words.test(results[at]?.refusal ?? ""));
  return {
    needed: refusals.map(({ adaptation }) => adaptation),
    accepted: results.flatMap((result) => result?.value ?? []),
  };
}

async function sampleEndings(sampler: Sampler, profile: Profile): Promise<void> {
  const format = formatOf(profile);
  const answer = { ...ANSWER, ...thoughtFor(profile, SHOWN.pastThought) };
  const messages = [...instructionsFor(profile), QUESTION, answer, QUESTION];
  const sampleMode = async (mode: ThinkingMode): Promise<string | undefined> => {
    const { value: prompt } = await sampler.render({ messages, ...thinkingIn(profile, mode) });
    if (!prompt) return undefined;
    profile.thought = { ...profile.thought, [mode]: thoughtAfter(format, prompt.ending) };
    if (mode === "default") profile.turnMarkers = turnMarkersIn(format, prompt.ending);
    if (mode === "on") {
      profile.keepsThoughts = { ...profile.keepsThoughts, withoutTools: prompt.ending.includes(SHOWN.pastThought) };
    }
    return prompt.ids.join();
  };
  const [usual, on, off] = await Promise.all([sampleMode("default"), sampleMode("on"), sampleMode("off")]);
  if (!on || !off || on === off) return;
  // A template that does not read the switch prints `off` as it does the default, and `on` may differ by its effort alone.
  const hasSwitch = format.template.thinkingSwitch?.isGuess !== true || profile.thought?.default === "closed";
  if (usual === on || (usual === off && hasSwitch)) profile.thinksByDefault = usual === on;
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

/** @param endings Settles once the profile says how a prompt leaves the model. */
async function sampleParsers(
  sampler: Sampler,
  engine: Engine,
  profile: Profile,
  endings: Promise<void> | undefined,
): Promise<void> {
  const format = formatOf(profile);
  const keepsMarkers = format.specialTokens.length > 0 && engine.keepsSpecialTokens;
  const request = { messages: [QUESTION], ...thinkingIn(profile, "on"), ...keepsMarkers };
  // The further samples matter only where the raw route could do better.
  const asksMore = format.think && profile.canRender && engine.continuesRendered && !engine.hasFewSlots;
  const firstTokenWith = async (variant: JsonObject): Promise<FirstToken | undefined> =>
    asksMore ? (await sampler.firstToken({ ...request, ...variant })).value : undefined;

  const sampleFreeTurn = async (): Promise<FirstToken | undefined> => {
    const [withTools] = await Promise.all([sampleToolParser(sampler, engine, profile, request), endings]);
    const isPlain = withTools.refusal !== undefined;
    const { value: token } = isPlain ? await sampler.firstToken({ messages: [QUESTION] }) : withTools;
    const isInThought = thoughtIn(profile, isPlain ? "default" : "on") === "open";
    if (token) profile.hasReasoningParser = showsReasoningParser(token, format, isInThought);
    return token?.content || isPlain ? undefined : token;
  };
  const sampleLaterTurn = async (): Promise<void> => {
    const token = await firstTokenWith({ messages: [QUESTION, ...step()] });
    if (token) profile.missesLaterThoughts = beginsThought(format, token.content);
  };
  const [thought, , call, answer] = await Promise.all([
    sampleFreeTurn(),
    sampleLaterTurn(),
    firstTokenWith(FORCED_CALL),
    firstTokenWith(JSON_ANSWER),
  ]);
  if (!thought || !asksMore) return;
  profile.thinksBefore = { call: call && stillThinks(call, thought), answer: answer && stillThinks(answer, thought) };
}

/** Gives the first token of a request that has tools, asked for in the way that the server takes. */
async function sampleToolParser(
  sampler: Sampler,
  engine: Engine,
  profile: Profile,
  request: JsonObject,
): Promise<Sampled<FirstToken>> {
  const offered = await sampler.firstToken({ ...request, tools: TOOLS, tool_choice: "auto" });
  if (offered.value && engine.parsesCalls) profile.hasToolParser = true;
  if (!engine.lacksToolParser(offered.refusal ?? "")) return offered;

  profile.hasToolParser = false;
  const [declared, withoutTools] = await Promise.all([
    sampler.firstToken({ ...request, tools: TOOLS, tool_choice: "none" }),
    profile.canRender ? sampler.render(request) : undefined,
  ]);
  if (declared.value && withoutTools?.value) {
    profile.hidesToolsUnderNone = declared.value.promptTokens === withoutTools.value.ids.length;
  }
  return declared;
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
