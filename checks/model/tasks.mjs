// What is asked of the model. All of it was chosen before any result was seen: add tasks at the end, and change none.
import { afterCall, ask, TASKS, tools, wants } from "./doctor.mjs";
import { OWNER_JOB, PORT_JOB, SHORT_JOBS } from "./jobs.mjs";

const { CONVERT, LABEL, READ, SHELL, SHIP, WEATHER, WRITE, objectOf } = tools;

/** The limit on every turn. */
export const MAX_TOKENS = 768;

const PAST_REASONING = String.raw`(?:^(?!\s*<think>)|</think>)`;
/** Ways to play a task again, with the same seed. `killAt` matches the text of the turn at which the origin dies. */
const VARIANTS = {
  budget: { group: "budget", fields: { thinking_token_budget: 64 } },
  "killed-in-reasoning": { group: "killed", killAt: /^\s*<think>(?!.*<\/think>).{300}/s },
  "killed-in-answer": {
    group: "killed",
    killAt: new RegExp(String.raw`${PAST_REASONING}\s*(?!<tool_call>)\S.{24}`, "s"),
  },
  "killed-in-call": { group: "killed", killAt: new RegExp(`${PAST_REASONING}.*"arguments":.{24}`, "s") },
};

const say = (content, fields) => ({ messages: [{ role: "user", content }], ...fields });
const named = (tool) => ({ tool_choice: { type: "function", function: { name: tool.function.name } } });
const asJson = (members) => ({
  response_format: { type: "json_schema", json_schema: { name: "answer", schema: objectOf(members) } },
});

const DOCTOR_VARIANTS = {
  "nested-object": ["killed-in-call"],
  "quotes-and-newlines": ["killed-in-call"],
  "no-call-needed": ["killed-in-reasoning"],
  "answer-from-result": ["killed-in-answer"],
  "choice-required": ["budget"],
  "json-answer": ["budget"],
};

/** Tasks whose result has to be worked out, so that they need the model's thinking. */
const THINKING = [
  {
    id: "forced-call",
    request: ask("I have 7 notes of 20 EUR and spend 33 EUR. Convert what is left to USD.", [CONVERT], named(CONVERT)),
    calls: wants(CONVERT, { amount: 107, from: /^eur$/i, to: /^usd$/i }),
    variants: ["budget", "killed-in-reasoning", "killed-in-call"],
  },
  {
    id: "json-sum",
    request: say(
      "A shop sells 13 pens at 7 cents and 4 pads at 26 cents. Give the total as JSON, with the key total_cents.",
      asJson({ total_cents: { type: "integer" } }),
    ),
    answer: /:\s*195\b/,
    variants: ["budget", "killed-in-reasoning"],
  },
  {
    id: "prose",
    request: say("A train leaves at 09:40 and takes 95 minutes. When does it arrive? Answer in two sentences."),
    answer: /11:15/,
    variants: ["budget", "killed-in-reasoning", "killed-in-answer"],
  },
];

/** Nobody reads what the model writes for these, so no fix can have been fitted to them. */
const HELD_OUT = [
  OWNER_JOB,
  {
    id: "held-command",
    request: ask("List the files in /var/log, with their sizes.", [READ, SHELL]),
    calls: wants(SHELL, { command: /^(ls|du|find)\b.*\/var\/log/ }),
  },
  {
    id: "held-file",
    request: ask("Create shopping.txt with apples, bread and coffee, one to a line.", [READ, WRITE]),
    calls: wants(WRITE, { path: /shopping\.txt$/, text: /^apples\s+bread\s+coffee\s*$/i }),
    variants: ["killed-in-call"],
  },
  {
    id: "held-address",
    request: ask("Order 77 was meant for York, but send it to 3 Quay Street, Bristol instead.", [SHIP]),
    calls: wants(SHIP, { order: 77, address: { street: /3 quay street/i, city: /bristol/i } }),
  },
  {
    id: "held-result",
    request: afterCall(
      ask("Do I need a coat in Tromsø?", [WEATHER]),
      { city: "Tromsø" },
      '{"celsius":-9,"sky":"snow"}',
    ),
    answer: /coat/i,
    variants: ["killed-in-answer"],
  },
  {
    id: "held-required",
    request: ask('Tickets 40 to 48 are open. Label the middle one "stale".', [LABEL], { tool_choice: "required" }),
    calls: wants(LABEL, { ticket: 44, labels: ["stale"] }),
    variants: ["budget"],
  },
  {
    id: "held-json",
    request: say(
      "Ana is 3 years older than Bo, who is twice as old as Cy. Cy is 14. Give Ana's age as JSON, with the key age.",
      asJson({ age: { type: "integer" } }),
    ),
    answer: /:\s*31\b/,
    variants: ["budget", "killed-in-reasoning"],
  },
];

const inGroup = (group) => (task) => ({ ...task, group });
const BASE_TASKS = [
  ...TASKS.map((task) => ({ ...task, variants: DOCTOR_VARIANTS[task.id] })).map(inGroup("doctor")),
  ...THINKING.map(inGroup("thinking")),
  inGroup("job")(PORT_JOB),
  ...HELD_OUT.map(inGroup("held-out")),
  ...SHORT_JOBS.map(inGroup("short-job")),
];

function variantOf(task, name) {
  const { group, fields, killAt } = VARIANTS[name];
  const request = { ...task.request, ...fields };
  return { ...task, id: `${task.id}/${name}`, group: task.group === "held-out" ? task.group : group, request, killAt };
}

/** Each task followed by its variants. They share a seed, and so the beginning of what the model writes. */
export const FAMILIES = BASE_TASKS.map((task, at) =>
  [task, ...(task.variants ?? []).map((name) => variantOf(task, name))].map((each) => ({ ...each, seed: at + 1 })),
);
