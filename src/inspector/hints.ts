import { FORMATS, type Format } from "../families/index.ts";
import { anyOf } from "../text/any-of.ts";
import { hasHarmonyTokens, SAMPLE_TOOL, sampleCall } from "./markers.ts";

/**
 * A token that opens a turn, and then a role, as in `<|start|>user` or `<|im_start|>system`. After any other token,
 * such as `<|message|>`, the word begins a sentence.
 */
const ROLE_AFTER_TOKEN =
  /(?:<[|｜]?(?:im_start|start|turn|bot|start_of_turn|start_header_id|header_start|start_of_role|role_start|seed:bos)[|｜]?>|\]~b\]) ?(?:system|developer|user)\b/i;
/** After a token that is not listed there, a role is told by the line break or the token that ends it. */
const ROLE_ALONE = /<[|｜](?!message\||content_)[\w▁]{1,30}[|｜]?>(?:system|developer|user)[\n<]/;
/** A token that is a role, as `<|user|>`, `<｜User｜>`, `<|im_system|>` and `[INST]` are. GLM ends its output with one. */
const ROLE_TOKEN = /<[|｜](?:im_|message_)?(?:system|developer|user)(?:_token|_start)?[|｜]?>(?!\s*$)|\[INST\]/i;
/** Harmony's headers with their tokens taken out, as in `analysisI should…assistantfinalHello`. */
const BARE_HEADER = /^\s*analysis[A-Z]|assistant(?:final|commentary|analysis| to=)|^\s*(?:commentary )?to=functions\./;
/** vLLM logs this in place of a reply in which its own parser found calls. */
const PARSED_CALLS = /^\[tool_calls: /;

const HOLDS_PROMPT =
  "The text holds a turn of the user or the system. If that is part of the prompt, paste only what the model wrote after it.";
const LOST_TOKENS =
  "The text seems to have lost its control tokens, so its parts cannot be told apart. Servers drop them unless the request has skip_special_tokens: false.";
const ALREADY_PARSED =
  "This is vLLM's summary of the calls that it parsed, not what the model wrote. /v1/completions gives the model's own text.";

const STRIPPED_CALLS = FORMATS.flatMap(strippedCall);

/** Signs that a text is not the model's output as the proxy would get it. */
export function hintsFor(text: string, hasCalls: boolean): string[] {
  const hasLostTokens =
    (BARE_HEADER.test(text) && !hasHarmonyTokens(text)) ||
    (!hasCalls && STRIPPED_CALLS.some((call) => call.test(text)));
  const hints = [
    holdsPrompt(text) && HOLDS_PROMPT,
    hasLostTokens && LOST_TOKENS,
    PARSED_CALLS.test(text) && ALREADY_PARSED,
  ];
  return hints.filter((hint) => hint !== false);
}

/** Whether a text has a turn of the user's or the system's. */
export function holdsPrompt(text: string): boolean {
  return [ROLE_AFTER_TOKEN, ROLE_ALONE, ROLE_TOKEN].some((role) => role.test(text));
}

/** How a family's call begins once a server has dropped its special tokens, such as Gemma's `call:f{`. */
function strippedCall(format: Format): RegExp[] {
  const sample = sampleCall(format);
  const stripped = format.specialTokens.reduce((text, token) => text.replaceAll(token, ""), sample);
  if (stripped === sample) return [];
  const [before = "", after = ""] = stripped.split(SAMPLE_TOOL);
  const name = String.raw`[\w.-]{1,200}`;
  // With nothing before it, only a name at the very start is a sign: `body{` may be CSS.
  return [new RegExp(`${anyOf([before.trim()]) || "^"}${name}${anyOf([after.slice(0, before ? 1 : 2).trim()])}`)];
}
