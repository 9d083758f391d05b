// "Now I'll edit the file:" says what comes next. A turn that ends there has lost its call.

/** No announcement is longer. */
const TAIL_LENGTH = 400;
/** The colons of the world's scripts. One that closes an emoji's name, as in `:tada:`, or a face is none. */
const ENDS_IN_COLON = /(?<!(?:^|\s):[\w+-]+)(?<=[\p{L}\p{M}\p{N}`*_"'”’»)）」』\]./…]\s?)[:：︓﹕፦᠄܃]$/u;
const SAYS_NEXT_STEP =
  /^(?:(?:ok|okay|now|next|first|then|so|good|great),? )*(?:let me|i(?:'ll| will) now)\b|^(?:(?:ok|okay|so),? )?(?:now|next),? (?:i'll|i will|i need to|i'm going to|let's)\b/i;
/** The next move is the user's. */
const QUESTION = /[?？؟¿]/;
const OFFER = /\b(?:let me know|would you|do you|if you|once you|when you|shall i|should i|want me|like me|please)\b/i;
/** With a full stop, such a sentence may as well be a last word. */
const LAST_WORD = /\b(?:you|your|wait|stop|pause|leave|end|finish|conclude|be)\b/i;

/** Whether a text ends by announcing something that does not follow. An offer or a question is a finished answer. */
export function endsInAnnouncement(text: string): boolean {
  const line = text.trimEnd().slice(-TAIL_LENGTH).split("\n").at(-1) ?? "";
  const sentence = (line.split(/(?<=[.!?])\s+(?=\p{Lu})|(?<=[。！？])(?=.)/u).at(-1) ?? "")
    .replace(/^[\s*_#]+|[*_]+$/g, "")
    .replaceAll("’", "'");
  if (QUESTION.test(sentence) || OFFER.test(sentence)) return false;
  return ENDS_IN_COLON.test(sentence) || (SAYS_NEXT_STEP.test(sentence) && !LAST_WORD.test(sentence));
}
