// "Now I'll edit the file:" says what comes next. A turn that ends there has lost its call.
import { anyOf } from "../text/any-of.ts";

/** No announcement is longer. */
const TAIL_LENGTH = 400;
const CODE_OR_URL = /`[^`]*`|https?:\/\/\S*[^\s:]/g;
const SENTENCE_END = /(?<=[.!?؟।])\s+(?=\p{L})|(?<=[。！？])(?=.)/u;
/** The colons of the world's scripts. One that closes an emoji's name, as in `:tada:`, or a face is none. */
const ENDS_IN_COLON = /(?<!(?:^|\s):[\w+-]+)(?<=[\p{L}\p{M}\p{N}\p{Pe}\p{Pf}\p{Pi}*_"'./…]\s?)[:：︓﹕፦᠄܃]$/u;
const QUESTION = /[?？؟¿]/;
/** Words that leave the next move to the user, in English and then in the languages that models most often answer in. */
const OFFER = new RegExp(
  `(?<![a-zа-яё])(?:${anyOf([
    ...["let me know", "would you", "do you", "if you", "once you", "shall i", "should i", "want me", "like me"],
    ...["tell me", "give me", "send me", "please"],
    ...["si quieres", "si quiere", "si lo desea", "si deseas", "por favor", "se quiser", "se vuoi"],
    ...["si vous", "si tu", "veuillez", "wenn du", "wenn sie", "falls du", "falls sie", "bitte"],
    ...["если хотите", "если хочешь", "пожалуйста"],
  ])})(?![a-zа-яё'])|^(?:paste|choose|pick|confirm|enter|provide) |如果[你您]|如需|要不要|(?<![申邀聘])[请請](?!求)|よろしければ|ご希望|ください|원하시면|주세요`,
  "i",
);

/** "I can do this:" is an offer too, but neither "Now I can edit it:" nor "I can see why, so I'll edit it:" is. */
const ABLE = /\b(?:i can|i could|puedo|posso|je peux|ich kann)\b|могу|我可以/i;
const AT_ONCE = /\b(?:now|i'll|i will|let me|ahora|agora|ora|maintenant|jetzt)\b|теперь|сейчас|[现現]在/i;

// With a full stop there is nothing but the words to go by, so only English is read.
const LEAD_IN = /^(?:(?:ok|okay|so|then|first|good|great),? )*/i;
const NEXT_STEP =
  /^(?:(?:now|next),? )?let me\b|^(?:now|next),? (?:i'll|i will|i need to|i'm going to|let's)\b|^i(?:'ll| will) (?:now\b|.* now\W*$)/i;
/** Such a sentence may be a last word, or has itself given what it announces. */
const LAST_WORD =
  /: |\b(?:you|your|wait|stop|pause|leave|end|finish|conclude|be|know|need the|clarify|note|explain)\b/i;

/** Whether a text ends by announcing something that does not follow. An offer or a question is a finished answer. */
export function endsInAnnouncement(text: string): boolean {
  const line = text.trimEnd().slice(-TAIL_LENGTH).split("\n").at(-1) ?? "";
  if (/^(?: {4}|\t)/.test(line)) return false;
  const sentences = line.replace(CODE_OR_URL, "it").replaceAll("’", "'").split(SENTENCE_END);
  const sentence = (sentences.at(-1) ?? "").replace(/^[\s*_#]+|[*_]+$/g, "");
  if (QUESTION.test(sentence) || OFFER.test(sentence) || (ABLE.test(sentence) && !AT_ONCE.test(sentence))) return false;
  return ENDS_IN_COLON.test(sentence) || (NEXT_STEP.test(sentence.replace(LEAD_IN, "")) && !LAST_WORD.test(sentence));
}
