// From a template's prints to the markers of a thought, an answer and the end of a turn, and to the calls between them.
import type { Amendment, CallShape, Description } from "../../families/description.ts";
import { CDATA } from "../syntax/xml.ts";
import { deriveCalls } from "./derive-calls.ts";
import { around, type Markup, withoutEnd, withoutStart } from "./markup.ts";
import { type Prints, WORDS } from "./sample-turns.ts";

type Blocks = Pick<Description, "think" | "answer" | "messages">;

/** What the prints may mean, the plainest reading first. `calls` is absent where no shape was found. */
export function* deriveTurn(prints: Prints, markup: Markup): Generator<Amendment & Pick<Description, "stopTokens">> {
  const [lead, tail] = around(prints.answer, WORDS.answer) ?? [];
  if (lead === undefined || tail === undefined) return;
  const [afterAnswer, stop] = markup.beforeLast(tail);
  const afterAnswers = stop ? [stop] : stopsAmong(prints, markup);
  const readings = deriveBlocks(prints.opening, leadOfCall(prints, markup) ?? lead, afterAnswer.trim(), stop, markup);
  const isXml = prints.further.includes(CDATA.open) || prints.further.includes("&amp;");
  for (const blocks of readings.map((reading) => withOtherThoughts(reading, prints, markup))) {
    yield { ...blocks, stopTokens: afterAnswers };
    for (const ending of endingsOfCalls(prints, stop, markup)) {
      const callsIn = (print: string): string => withoutEnd(afterBlocks(print, lead, blocks).trimEnd(), ending);
      const stopTokens = ending && ending !== stop ? [...afterAnswers, ending] : afterAnswers;
      const [one, two] = [callsIn(prints.call), prints.twoCalls && callsIn(prints.twoCalls)];
      for (const calling of deriveCalling(one, two, blocks, markup)) {
        yield { ...blocks, ...calling, calls: isXml ? calling.calls.map(asXml) : calling.calls, stopTokens };
      }
    }
  }
}

/** Gemma 4's template prints a thought before calls, and never before an answer. */
function leadOfCall({ answer, call }: Prints, markup: Markup): string | undefined {
  const [toThought, afterThought] = around(call, WORDS.thought) ?? [];
  if (afterThought === undefined || answer.includes(WORDS.thought)) return undefined;
  return toThought + WORDS.thought + markup.afterFirst(afterThought)[0];
}

/** What may end a turn with calls, and be no part of them: nothing, or a stop token of its own such as `<|eom_id|>`. */
function endingsOfCalls({ call }: Prints, stop: string, markup: Markup): string[] {
  return stop && call.trimEnd().endsWith(stop) ? [stop] : ["", markup.beforeLast(call)[1]];
}

/** A template may open the thought with another tag for each effort, as in `<think_fast>`. */
function withOtherThoughts(blocks: Blocks, { otherOpenings = [] }: Prints, markup: Markup): Blocks {
  const { think } = blocks;
  const closerOf = (open: string): string => open.replace("<", "</");
  if (!think?.isOpenedByTemplate || think.close !== closerOf(think.open)) return blocks;
  const openers = new Set(otherOpenings.map((opening) => markup.beforeLast(opening)[1]));
  const also = [...openers].filter((open) => open.startsWith(think.open.slice(0, -1)) && open !== think.open);
  return also.length
    ? { ...blocks, think: { ...think, also: also.map((open) => ({ open, close: closerOf(open) })) } }
    : blocks;
}

function asXml(shape: CallShape): CallShape {
  if (shape.syntax !== "named" || shape.arguments.syntax !== "tagged") return shape;
  return { ...shape, arguments: { ...shape.arguments, isXml: true } };
}

/** GLM's template prints no end of a turn. Its model ends one with the token that opens the next. */
function stopsAmong({ followers, call, answer }: Prints, markup: Markup): string[] {
  const own = new Set(markup.markersIn(call + answer));
  return [...new Set(followers.flatMap((text) => markup.markersIn(text).find((marker) => !own.has(marker)) ?? []))];
}

/** @param lead What stands before the answer's text, the thought included. */
function deriveBlocks(opening: string, lead: string, answerClose: string, stop: string, markup: Markup): Blocks[] {
  const answerAfter = (open: string, close = answerClose): Blocks["answer"] =>
    open.trim() && close ? { open: open.trimEnd(), close } : undefined;
  const [toThought, toAnswer] = around(lead, WORDS.thought) ?? [];
  if (toThought === undefined || toAnswer === undefined) {
    // A template that drops the thought may still print its two markers, or the one that closes what the prompt opens.
    const [first, second] = markup.afterFirst(lead);
    const withThought = second ? first + WORDS.thought + second : WORDS.thought + lead;
    const emptied = lead.trim() ? deriveBlocks(opening, withThought, answerClose, stop, markup) : [];
    return [{}, { answer: answerAfter(lead.trim()) }, ...emptied];
  }

  const isOpened = !toThought.trim();
  const thinkWith = (opener: string, closer: string): Blocks["think"] => ({
    open: isOpened ? markup.beforeLast(opening)[1] : opener.replace(/^\s*\n/, "").trimEnd(),
    close: closer.trim(),
    afterOpen: /\s*$/.exec(toThought)?.[0] ?? "",
    afterClose: /\s*$/.exec(closer)?.[0] ?? "",
    ...(isOpened && { isOpenedByTemplate: true }),
  });
  const [closer, rest] = markup.afterFirst(toAnswer);
  if (!rest) return [{ think: thinkWith(toThought, toAnswer) }];

  const readings: Blocks[] = [{ think: thinkWith(toThought, closer), answer: answerAfter(rest) }];
  const start = messageStart(opening, toThought, rest, markup);
  const end = closer.trim();
  if (start) {
    const think = thinkWith(withoutStart(toThought, start), closer);
    readings.unshift({ think, answer: answerAfter(rest.slice(start.length), end), messages: { start, end } });
  }
  return stop ? [...readings, { think: thinkWith(toThought, toAnswer) }] : readings;
}

/** What opens the message after the thought, if the same opened the thought's: in the prompt, or in the model's text. */
function messageStart(opening: string, toThought: string, afterThought: string, markup: Markup): string | undefined {
  const [first] = markup.afterFirst(afterThought);
  const fromPrompt = opening.slice(Math.max(0, opening.lastIndexOf(first.trim()))).trimEnd();
  if (fromPrompt && afterThought.startsWith(fromPrompt)) return fromPrompt;
  return toThought.startsWith(first) && first !== afterThought ? first : undefined;
}

/** A print of calls, less the thought and the empty answer before them. */
function afterBlocks(print: string, lead: string, { think, answer, messages }: Blocks): string {
  const afterThought = around(print, WORDS.thought)?.[1];
  if (afterThought === undefined) return withoutStart(print, lead);
  const rest = [think?.close, messages?.start].reduce<string>(withoutStart, afterThought);
  const afterAnswer = withoutStart(rest, answer && answer.open + answer.close);
  return afterAnswer === rest ? rest : withoutStart(afterAnswer, messages?.start);
}

/** Where a call is a message of its own, that may open with a header which names the tool a first time. */
function* deriveCalling(
  one: string,
  two: string | undefined,
  { messages }: Blocks,
  markup: Markup,
): Generator<{ calls: CallShape[]; messages?: Blocks["messages"] }> {
  const [before = "", after = ""] = around(one, WORDS.names[0]) ?? [];
  if (!messages || !after.includes(WORDS.names[0])) {
    for (const shape of deriveCalls(one, two, markup)) yield { calls: [shape] };
    return;
  }
  const [marker, rest] = markup.afterFirst(after);
  const isOpener = rest.startsWith("{");
  const callHeader = `${before}{name}${isOpener ? "" : marker}`;
  for (const shape of deriveCalls(isOpener ? after : rest, undefined, markup)) {
    yield { calls: [shape], messages: { ...messages, callHeader } };
  }
}
