import type { ParserFault } from "../engines/engine.ts";
import { releaseOf } from "../engines/engine.ts";
import type { ThinkingMode } from "../families/thinking.ts";
import { formatOf, type Profile, type Serving, thoughtIn } from "../profile/profile.ts";
import { needs } from "../profile/sample-fields.ts";
import { thinkingModeFor } from "../prompt/thinking.ts";
import type { Plan } from "../turn/plan.ts";
import { allowedTools, hasMedia, isSet, listedTools, mustCall, type Turn, wantsNoThought } from "../turn/turn.ts";
import { hasOwnGrammar, TEMPLATE_FIELDS } from "./raw/fields.ts";

/**
 * - `chat`: the server renders the prompt and parses the reply.
 * - `chat-as-text`: the chat route of a server with no tool parser, which is asked to leave the calls in the content.
 * - `rendered`: the raw route, with a prompt that the server renders.
 * - `own-prompt`: the raw route, with a prompt that the proxy renders.
 */
export type Route = "chat" | "chat-as-text" | "rendered" | "own-prompt";

/** The route for one generation. It depends on nothing else, so every isolate gives a turn the same one. */
export function chooseRoute(turn: Turn, serving: Serving, plan: Plan): Route {
  const { profile, engine, setting } = serving;
  const { ownPrompt, template } = formatOf(profile);
  if (ownPrompt) return engine.rawRequest && setting.route !== "chat" ? "own-prompt" : "chat";
  if (setting.repairs === false) return "chat";

  const needsRaw = setting.route === "raw" || goesOn(turn, plan);
  const fallsShort = !needsRaw && chatFallsShort(turn, serving);
  if (fallsShort && givesRawText(turn, serving)) return "chat-as-text";
  if ((needsRaw || fallsShort) && canGoRaw(turn, serving)) return "rendered";
  const isNoneHarmless = !profile.hidesToolsUnderNone && !template.printsToolChoice;
  return lacksToolParser(turn, profile) && isNoneHarmless ? "chat-as-text" : "chat";
}

/** Where a request asks for no thinking, a model that cannot be told so begins after its thought. */
export function pastUnwantedThought(turn: Turn, serving: Serving, plan: Plan): Plan {
  const isUnwanted = wantsNoThought(turn);
  if (!isUnwanted || plan.messages.length || plan.opening.at !== "resume" || turn.answerFormat || mustCall(turn))
    return plan;
  const { profile } = serving;
  const mayCall = allowedTools(turn).length > 0;
  // Such a family's header leaves no way to choose between a call and an answer that rules a thought out.
  const alwaysThinks = formatOf(profile).ownPrompt
    ? !mayCall
    : thoughtIn(profile, thinkingModeFor(turn, serving)) === "open";
  const skipping: Plan = { ...plan, opening: { at: mayCall ? "message" : "answer" } };
  const route = chooseRoute(turn, serving, skipping);
  return alwaysThinks && (route === "rendered" || route === "own-prompt") ? skipping : plan;
}

/** Whether the turn has tools that the server's chat route would refuse. */
export function lacksToolParser({ tools }: Turn, { hasToolParser }: Profile): boolean {
  return hasToolParser === false && listedTools(tools).length > 0;
}

/** Whether a plan builds on something that the model wrote, which only the raw route can show it again. */
function goesOn({ prefill }: Turn, { opening, messages, lastLength }: Plan): boolean {
  if (opening.at === "answer" && opening.isLastTry) return false;
  return opening.at !== "resume" || lastLength !== undefined || messages.length > (prefill ? 1 : 0);
}

/** Whether even a good turn is better off with the proxy as its parser. */
function chatFallsShort(turn: Turn, serving: Serving): boolean {
  const { profile, engine } = serving;
  if (lacksToolParser(turn, profile) || engine.parserFaults?.some((fault) => spoils(fault, turn, profile))) return true;
  if (!mayThink(turn, profile, thinkingModeFor(turn, serving))) return false;
  const { call, answer } = profile.thinksBefore ?? {};
  const thinksFirst = mustCall(turn) ? call : !turn.answerFormat || answer;
  const isMissed = profile.missesLaterThoughts === true && turn.messages.some(({ role }) => role === "assistant");
  return profile.hasReasoningParser === false || thinksFirst === false || isMissed;
}

/** With no parser at all, the chat route gives the model's own text too, and saves the round trip of a rendering. */
function givesRawText(turn: Turn, serving: Serving): boolean {
  const { profile, engine } = serving;
  const { think, template } = formatOf(profile);
  const hasNoParsers =
    profile.hasToolParser === false && (think ? profile.hasReasoningParser === false : !profile.hasReasoningParser);
  const keepsMarkers = engine.keepsSpecialTokens && !profile.markerIds && !needs(profile, "no-special-tokens");
  const showsTools = turn.toolChoice === "auto" && profile.hidesToolsUnderNone === false && !template.printsToolChoice;
  // A template that opens or closes the thought may decide that by the conversation, which only a rendering shows.
  const leavesThought = !think || thoughtIn(profile, thinkingModeFor(turn, serving)) === "free";
  // A grammar would hold from the first token, and rule out the thought.
  const isFree = leavesThought && !turn.answerFormat && !turn.prefill && (showsTools || !turn.tools.length);
  return Boolean(hasNoParsers && keepsMarkers && isFree) && canGoRaw(turn, serving);
}

function mayThink({ prefill }: Turn, profile: Profile, mode: ThinkingMode): boolean {
  const thought = thoughtIn(profile, mode);
  if (prefill || !formatOf(profile).think) return false;
  const isOff = mode === "off" || (mode === "default" && profile.thinksByDefault === false);
  return thought === "open" || (thought !== "closed" && !isOff);
}

function spoils({ from = "0", through, spoils, families }: ParserFault, turn: Turn, profile: Profile): boolean {
  if (!allowedTools(turn).length || (spoils === "calls-beside-format" && !turn.answerFormat)) return false;
  const release = releaseOf(profile.version ?? "");
  // A build from source calls itself 0.1, whatever its age.
  const isAffected = release > releaseOf("0.1") && release >= releaseOf(from) && release <= releaseOf(through);
  return isAffected && (families?.includes(formatOf(profile).family) ?? true);
}

/** Images cannot go on as token ids, and only the chat route knows where a client's own grammar is to begin. */
export function canGoRaw(turn: Turn, { profile, engine, setting }: Serving): boolean {
  const { extra, messages } = turn;
  if (setting.route === "chat" || !engine.continuesRendered || profile.canRender === false) return false;
  if (!formatOf(profile).calls.length || hasOwnGrammar(turn) || extra.add_generation_prompt === false) return false;
  if (TEMPLATE_FIELDS.some((field) => isSet(extra[field]))) return false;
  const isTextOnly = setting.textOnly || profile.adaptations?.includes("text-only");
  return isTextOnly || !messages.some(({ content }) => hasMedia(content));
}
