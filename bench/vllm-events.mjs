// A reply is `{ reasoning, text, args }`, each a list of tokens. This gives the steps in which vLLM streams one.
import { importSource } from "../scripts/import-source.mjs";
import { TOOL_NAME } from "./workload.mjs";

const { printEvents } = await importSource("src/cli/scripted/events.ts");
const { groupSteps, joinSteps } = await importSource("src/cli/scripted/stream-interval.ts");

const NEXT = ["<|end|>", "<|start|>", "assistant"];
const CALL_HEADER = ["commentary", " to", "=", "functions", `.${TOOL_NAME}`, " ", "<|constrain|>", "json"];

/** The steps of a reply on the completions route. `token` is set on those that the client is to see. */
export function harmonySteps({ reasoning, text, args }) {
  const markup = (pieces) => pieces.map((piece) => ({ text: piece }));
  const message = (header, tokens, ending) => [
    ...markup(["<|channel|>", ...header, "<|message|>"]),
    ...tokens.map((token) => ({ text: token, token })),
    ...markup(ending),
  ];
  const last = args.length ? message(CALL_HEADER, args, ["<|call|>"]) : message(["final"], text, ["<|return|>"]);
  return [...message(["analysis"], reasoning, NEXT), ...last];
}

/** The same for a model that thinks in `<think>`, on a prompt that the origin has rendered. */
export function thinkSteps({ reasoning, text }) {
  const shown = (tokens) => tokens.map((token) => ({ text: token, token }));
  return [{ text: "<think>" }, ...shown(reasoning), { text: "</think>" }, ...shown(text)];
}

/** The same on the chat route. A reply that has `unparsed` leaves its call in the content, as those pieces of text. */
export function chatSteps({ reasoning, text, args, unparsed }) {
  const step = (delta, token) => ({ delta, token });
  const opening = { index: 0, id: "chatcmpl-tool-1", type: "function", function: { name: TOOL_NAME, arguments: "" } };
  const parsed = () => [
    step({ tool_calls: [opening] }),
    ...args.map((token) => step({ tool_calls: [{ index: 0, function: { arguments: token } }] }, token)),
  ];
  return [
    { delta: { role: "assistant", content: "" }, tokens: 0 },
    ...reasoning.map((token) => step({ reasoning: token }, token)),
    ...text.map((token) => step({ content: token }, token)),
    ...(unparsed?.map((content) => step({ content })) ?? (args.length ? parsed() : [])),
    step({ content: "" }),
  ];
}

/** The same on the chat route of a server with no parsers. */
export function unparsedSteps(reply) {
  return thinkSteps(reply).map(({ text: content, token }) => ({ delta: { content }, token }));
}

/** The events of these steps, with `interval` tokens in each: an event's number, its steps, and its text as `data`. */
export function* withEvents(steps, ask, interval = 1) {
  const finish = steps.some(({ delta }) => delta?.tool_calls) ? "tool_calls" : "stop";
  const groups = groupSteps(steps, interval);
  let at = 0;
  for (const data of printEvents(groups.map(joinSteps), finish, ask)) yield { at, steps: groups[at++], data };
}
