import { printEvents, type Step } from "./events.ts";
import type { Ask, Play } from "./script.ts";
import { groupSteps, joinSteps } from "./stream-interval.ts";
import { isControl, type Token, type Tokenizer } from "./tokenizer.ts";

const STOP_IDS = [199999, 200002, 200012];

export interface PlayEvent {
  /** What goes on the wire. */
  data: string;
  /** What the model wrote in it. */
  text: string;
  isLast: boolean;
}

type WrittenStep = Step & { written: string };

/** A play as vLLM would stream it: `interval` tokens an event, cut at `max_tokens`. */
export function* playEvents(play: Play, ask: Ask, tokenizer: Tokenizer, interval = 1): Generator<PlayEvent> {
  const { body } = ask;
  const all = body.messages ? chatSteps(play, tokenizer) : completionSteps(play, ask, tokenizer);
  const steps = all.slice(0, body.max_tokens ?? (body.messages ? undefined : 16));
  const groups = groupSteps(steps, interval);
  let position = 0;
  for (const data of printEvents(
    groups.map(joinSteps),
    steps.length < all.length ? "length" : finishOf(play),
    ask,
    play.cached,
  )) {
    const text = groups[position]?.map(({ written }) => written).join("") ?? "";
    yield { data, text, isLast: ++position === groups.length };
  }
}

/** A play as the chat route gives it to a client that does not stream. */
export function wholeChat(play: Play, { body }: Ask): object {
  const tool_calls = play.calls?.map((call, index) => ({ id: `scripted-${index}`, type: "function", function: call }));
  const reasoning = { [play.reasoningField ?? "reasoning"]: play.reasoning };
  const message = { role: "assistant", content: play.content ?? null, ...reasoning, tool_calls };
  const choices = [{ index: 0, message, finish_reason: finishOf(play) }];
  return { id: "cmpl-scripted", object: "chat.completion", created: 0, model: body.model, choices };
}

function finishOf(play: Play): string {
  return play.finish ?? (play.calls?.length ? "tool_calls" : "stop");
}

function completionSteps(play: Play, { body }: Ask, tokenizer: Tokenizer): WrittenStep[] {
  if (play.split) {
    const pieces = play.text ? play.split(play.text) : [""];
    return pieces.map((text) => ({ text, written: text }));
  }
  const tokens = tokenizer.encode(play.text || "<|return|>");
  const showsStop = body.include_stop_str_in_output && !play.swallowStop;
  const isHidden = (token: Token): boolean =>
    (isControl(token) && body.skip_special_tokens !== false) ||
    (token === tokens.at(-1) && STOP_IDS.includes(token.id) && !showsStop);
  return tokens.map((token) => ({
    text: isHidden(token) ? "" : token.text,
    token_ids: body.return_token_ids && !play.swallowStop ? [token.id] : undefined,
    written: token.text,
  }));
}

function chatSteps(play: Play, tokenizer: Tokenizer): WrittenStep[] {
  const split = play.split ?? ((text: string) => tokenizer.encode(text).map((token) => token.text));
  const stepsOf = (text: string | undefined, deltaOf: (piece: string) => Step["delta"]): WrittenStep[] =>
    (text ? split(text) : []).map((written) => ({ delta: deltaOf(written), written }));
  const [first, ...rest] = [
    ...stepsOf(play.reasoning, (piece) => ({ [play.reasoningField ?? "reasoning"]: piece })),
    ...stepsOf(play.content, (content) => ({ content })),
    ...(play.calls ?? []).flatMap(({ name, arguments: text }, index) => {
      const opening = { index, id: `scripted-${index}`, type: "function", function: { name, arguments: "" } };
      const parts = stepsOf(text, (piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] }));
      return [{ delta: { tool_calls: [opening] }, written: "" }, ...parts];
    }),
  ];
  return [{ delta: { role: "assistant", ...first?.delta }, written: first?.written ?? "" }, ...rest];
}
