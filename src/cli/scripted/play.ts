import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ask, Play } from "./script.ts";
import { isControl, type Token, type Tokenizer } from "./tokenizer.ts";

const STOP_IDS = [199999, 200002, 200012];

type Choice = Record<string, unknown>;

/** Streams a play as vLLM would: a token an event, cut at `max_tokens`, with usage if it was asked for. */
export async function streamPlay(play: Play, ask: Ask, tokenizer: Tokenizer, response: ServerResponse): Promise<void> {
  const { body } = ask;
  const written = body.messages ? chatChoices(play, tokenizer) : completionChoices(play, ask, tokenizer);
  const choices = written.slice(0, body.max_tokens ?? (body.messages ? undefined : 16));
  const finish = choices.length < written.length ? "length" : finishOf(play);

  const object = body.messages ? "chat.completion.chunk" : "text_completion";
  const write = (data: string): Promise<unknown> => new Promise((done) => response.write(`data: ${data}\n\n`, done));
  const send = (fields: object): Promise<unknown> =>
    write(JSON.stringify({ id: "cmpl-scripted", object, created: 0, model: body.model, ...fields }));
  const usage = (count: number): object => ({
    prompt_tokens: ask.tokens.length,
    completion_tokens: count,
    total_tokens: ask.tokens.length + count,
  });

  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  for (const [position, choice] of choices.entries()) {
    if (response.destroyed) return;
    if (position === play.fault?.after) return fail(play.fault.kind, response);
    const finish_reason = position === choices.length - 1 ? finish : null;
    const soFar = body.stream_options?.continuous_usage_stats ? usage(position + 1) : undefined;
    await send({ choices: [{ index: 0, ...choice, logprobs: null, finish_reason }], usage: soFar });
    if (play.delay) await sleep(play.delay);
  }
  if (body.stream_options?.include_usage) await send({ choices: [], usage: usage(choices.length) });
  ask.state = "finished";
  response.end("data: [DONE]\n\n");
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

function fail(kind: NonNullable<Play["fault"]>["kind"], response: ServerResponse): void {
  const error = { message: "The engine died.", type: "InternalServerError", code: 500 };
  if (kind === "reset") response.destroy();
  else if (kind === "end") response.end();
  else if (kind === "error") response.end(`data: ${JSON.stringify({ error })}\n\ndata: [DONE]\n\n`);
}

function completionChoices(play: Play, { body }: Ask, tokenizer: Tokenizer): Choice[] {
  const tokens = tokenizer.encode(play.text || "<|return|>");
  const showsStop = body.include_stop_str_in_output && !play.swallowStop;
  const isHidden = (token: Token): boolean =>
    (isControl(token) && body.skip_special_tokens !== false) ||
    (token === tokens.at(-1) && STOP_IDS.includes(token.id) && !showsStop);
  return tokens.map((token) => ({
    text: isHidden(token) ? "" : token.text,
    token_ids: body.return_token_ids ? [token.id] : undefined,
  }));
}

function chatChoices(play: Play, tokenizer: Tokenizer): Choice[] {
  const words = (text = ""): string[] => tokenizer.encode(text).map((token) => token.text);
  const deltas: object[] = [
    ...words(play.reasoning).map((text) => ({ [play.reasoningField ?? "reasoning"]: text })),
    ...words(play.content).map((content) => ({ content })),
    ...(play.calls ?? []).flatMap(({ name, arguments: text }, index) => [
      { tool_calls: [{ index, id: `scripted-${index}`, type: "function", function: { name, arguments: "" } }] },
      ...words(text).map((part) => ({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
  ];
  const [first, ...rest] = deltas;
  return [{ role: "assistant", ...first }, ...rest].map((delta) => ({ delta }));
}
