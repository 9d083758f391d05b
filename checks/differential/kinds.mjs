// The kinds of good turn. Each takes a source of choices and the family, and gives the `turn` that the model means. It may
// add fields of the `request`, a `past` call with its result, and what the model `copies` from its prompt.
import { spaced } from "../vllm/families.mjs";
import { call } from "../vllm/turns.mjs";
import * as mentions from "./mentions.mjs";
import * as texts from "./texts.mjs";
import { REPORT_FORMAT, SHARDS } from "./tools.mjs";

const file = (text) => call("write_file", { path: "notes/a.txt", text });
const largeInteger = (random) => random.pick([...SHARDS, -9223372036854775807n, 18446744073709551615n]);

function someCall(random) {
  return random.pick([
    call("clock", {}),
    call("weather", { city: random.pick(["Oslo", "東京", "São Paulo"]), days: random.between(1, 9) }),
    call("run_shell", { command: "pytest -q" }),
    call("update_ticket", { id: random.between(1, 999), labels: ["bug", "a, b"], urgent: false, estimate: 0.5 }),
    file(texts.code(random)),
  ]);
}

/** A value as a call's last argument, or as one that others follow. */
function callWith(random, text) {
  return random.chance(0.5) ? file(text) : call("edit_file", { path: "a.txt", old_text: text, new_text: "gone" });
}

const answering = (random, content) => ({ reasoning: texts.thought(random), content });
const calling = (random, ...calls) => ({ reasoning: texts.thought(random), tool_calls: calls });
const beforeCall = (random, content) => ({ ...calling(random, someCall(random)), content });
const saying = (random, content) => (random.chance(0.3) ? beforeCall : answering)(random, content);
const inValue = (make) => (random, family) => ({ turn: calling(random, callWith(random, make(random, family))) });

function anyBody(random) {
  const content = texts.prose(random);
  return random.pick([{ content }, { content, tool_calls: [someCall(random)] }, { tool_calls: [someCall(random)] }]);
}

/** Gives a turn that ends in a call or an answer, after reasoning that holds what `make` gives. */
const inReasoning = (make) => (random, family) => ({
  turn: { reasoning: `${texts.thought(random)}\n${make(random, family)}`, ...anyBody(random) },
});

function forcedCall(random, choice) {
  const made = someCall(random);
  return { turn: calling(random, made), request: { tool_choice: choice(made.name) } };
}

function jsonAnswer(random, family) {
  const summary = random.pick([texts.prose, texts.cjk, texts.markdown, mentions.mentionOfMarker])(random, family);
  const count = random.chance(0.3) ? largeInteger(random) : random.between(0, 99);
  const content = spaced({ summary, count, notes: random.several(0, 2, () => texts.code(random)) });
  const response_format = random.chance(0.75) ? REPORT_FORMAT : { type: "json_object" };
  // Mistral's grammar leaves no room for a thought.
  const reasoning = family.opensThought || random.chance(0.6) ? texts.thought(random) : undefined;
  return {
    turn: { reasoning, content, isJson: true },
    request: { response_format, ...(random.chance(0.7) && NO_TOOLS) },
  };
}

const NO_TOOLS = { tools: undefined };

export const KINDS = {
  plain: (random) => ({ turn: { reasoning: texts.thought(random), ...anyBody(random) } }),
  "empty-thought": (random) => ({ turn: { reasoning: "", ...anyBody(random) } }),
  "no-thought": (random, { opensThought }) => ({
    turn: { reasoning: opensThought ? "" : undefined, ...anyBody(random) },
  }),
  "thinking-off": (random, { thinking, opensThought }) => ({
    turn: { reasoning: opensThought && !thinking ? "" : undefined, ...anyBody(random) },
    request: thinking && { chat_template_kwargs: { [thinking]: false } },
  }),

  "marker-in-prose": (random, family) => ({ turn: saying(random, mentions.mentionOfMarker(random, family)) }),
  "call-in-prose": (random, family) => ({ turn: saying(random, mentions.quotationOfCall(random, family)) }),
  "marker-in-reasoning": inReasoning(mentions.mentionOfMarker),
  "call-in-reasoning": inReasoning(mentions.quotationOfCall),
  "marker-in-value": inValue(mentions.valueWithMarker),
  "call-in-value": inValue(mentions.valueWithCall),
  "copied-control-token": (random, family) => {
    const line = mentions.lineWithControlToken(family);
    return {
      turn: calling(random, file(`⟦${line}⟧`)),
      past: { call: call("run_shell", { command: "cat a.txt" }), result: line },
      copies: { meant: line, from: /BEGIN a turn .*? END/ },
    };
  },

  cjk: (random) => ({
    turn: {
      reasoning: texts.cjk(random),
      content: texts.cjk(random),
      ...(random.chance(0.5) && { tool_calls: [file(texts.cjk(random))] }),
    },
  }),
  "markdown-answer": (random) => ({ turn: answering(random, texts.markdown(random)) }),
  "markdown-before-call": (random) => ({ turn: beforeCall(random, texts.markdown(random)) }),
  "xml-file": inValue(texts.xml),
  "space-at-edges": inValue((random) => texts.withSpaceAtEdges(random, random.pick([texts.code(random), "x = 1", ""]))),
  "repetitive-file": inValue(texts.equalLines),
  "decay-like-file": (random) => ({ turn: calling(random, file(texts.decayLikeFile(random))), looksLikeDecay: true }),
  "decay-like-answer": (random) => ({ turn: answering(random, texts.decayLikeAnswer(random)), looksLikeDecay: true }),

  "meaningful-null": (random) => {
    const key = random.pick(["assignee", "due", "parent", "estimate"]);
    return { turn: calling(random, call("update_ticket", { id: random.between(1, 999), [key]: null })) };
  },
  "large-integer": (random) => {
    const id = largeInteger(random);
    const turn = calling(random, call("update_ticket", { id, urgent: true }));
    const past = { call: call("update_ticket", { id, labels: ["seen"] }), result: "Labelled." };
    const copied = (meant) => ({ meant: String(meant), from: new RegExp(`${String(meant).slice(0, 14)}\\d+`) });
    return random.pick([
      { turn },
      { turn, past, copies: copied(id) },
      { turn: calling(random, call("open_shard", { shard: SHARDS[0] })), copies: copied(SHARDS[0]) },
    ]);
  },
  "parallel-calls": (random) => ({ turn: calling(random, ...random.several(2, 4, () => someCall(random))) }),

  "no-tools": (random, family) => {
    const make = random.pick([texts.markdown, mentions.mentionOfMarker, mentions.quotationOfCall]);
    return { turn: answering(random, make(random, family)), request: NO_TOOLS };
  },
  // With calls in the history the proxy rightly asks for an answer, so there is no past.
  "call-with-no-tools": (random, family) => ({
    turn: answering(random, `You would write:\n${mentions.ownCall(random, family)}`),
    request: NO_TOOLS,
    past: null,
  }),
  "tool-choice-none": (random) => ({ turn: answering(random, texts.prose(random)), request: { tool_choice: "none" } }),
  "named-call": (random) => forcedCall(random, (name) => ({ type: "function", function: { name } })),
  "required-call": (random) => forcedCall(random, () => "required"),
  "json-answer": jsonAnswer,
};

/** Kinds with many forms, and kinds with thousands of tokens. */
const OFTEN = [
  ...["marker-in-prose", "call-in-prose", "marker-in-value", "marker-in-reasoning", "markdown-before-call"],
  ...["marker-in-prose", "call-in-prose", "marker-in-value", "xml-file", "empty-thought"],
];
const SELDOM = ["repetitive-file", "decay-like-file"];
const usual = Object.keys(KINDS).filter((name) => !SELDOM.includes(name));

/** The kinds in the order in which they are played, over and over. A short run has each of them. */
export const DECK = [...Object.keys(KINDS), ...OFTEN, ...usual, ...OFTEN, "repetitive-file", ...usual, ...OFTEN];
