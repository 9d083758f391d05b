// Makes one case: a request, and the good turn with which the model answers it.
import { stringifyExactly } from "../vllm/exact-json.mjs";
import { asWrittenBy, call } from "../vllm/turns.mjs";
import { DECK, KINDS } from "./kinds.mjs";
import { randomFrom } from "./random.mjs";
import { TOOLS } from "./tools.mjs";

const MAX_TOKENS = 30_000;
const USUAL_PAST = { call: call("run_shell", { command: "pytest -q" }), result: "1 failed" };
/** Nine letters and digits, which Mistral needs and the others take. */
const CALL_ID = "call00001";

/** A case's last message ends in its label, by which the scripted model knows whose prompt it has. */
export const LABEL = /\(case (\d+)\)/;

function messagesOf(past, label) {
  if (!past) return [{ role: "user", content: `Go on with the job. ${label}` }];
  const made = { name: past.call.name, arguments: stringifyExactly(past.call.arguments) };
  return [
    { role: "user", content: "Fix the cart." },
    { role: "assistant", content: "", tool_calls: [{ id: CALL_ID, type: "function", function: made }] },
    { role: "tool", tool_call_id: CALL_ID, content: `${past.result} ${label}` },
  ];
}

/** A family's case number `index`. It depends on nothing but the arguments. */
export function makeCase(seed, family, index, kind = DECK[index % DECK.length]) {
  const random = randomFrom(`${seed} ${family.name} ${index}`);
  const usualPast = random.chance(0.2) ? USUAL_PAST : null;
  const { turn, request, past = usualPast, ...rest } = KINDS[kind](random, family);
  return {
    id: `${family.name}/${index}/${kind}`,
    index,
    kind,
    turn: asWrittenBy(family, turn),
    request: {
      messages: messagesOf(past, `(case ${index})`),
      tools: TOOLS,
      stream: random.chance(0.6),
      max_tokens: MAX_TOKENS,
      ...(family.thinksOnRequest && { chat_template_kwargs: { [family.thinking]: true } }),
      ...request,
    },
    ...rest,
  };
}
