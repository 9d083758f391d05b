// What the model writes for a case, from wherever a prompt leaves it. It keeps to the turn that it means.
import { spaced } from "../vllm/families.mjs";
import { jsonSchemaOf } from "../vllm/grammars.mjs";
import { restAfter } from "../vllm/rest-after.mjs";
import { LABEL } from "./make-case.mjs";

/** How much of a prompt's end is looked for in the turn, when the prompt is no beginning of it. */
const ANCHOR_LENGTHS = [64, 32, 16, 8, 4];

/** What a prompt holds of the model's turn. */
export function begunIn(prompt, { header }) {
  const tail = prompt.slice(prompt.search(LABEL));
  const found = header.exec(tail);
  return found ? tail.slice(found.index + found[0].length) : "";
}

/** The answer, or as much of the open call as a grammar of plain JSON asks for. */
function jsonFor(schema, { content, tool_calls: calls }, begun) {
  if (!calls) return content;
  if (schema.type === "array") return spaced(calls.map((call) => ({ name: call.name, parameters: call.arguments })));
  const placeOf = ({ name }) => begun.lastIndexOf(name);
  const open = calls.reduce((latest, call) => (placeOf(call) > placeOf(latest) ? call : latest));
  const asked = Object.entries(open.arguments).filter(([key]) => !schema.properties || key in schema.properties);
  return spaced(Object.fromEntries(asked));
}

/** Goes on after a thought that is not quite the model's own: one that was cut short, or left out. */
function restAfterThought(begun, close, body) {
  for (let at = begun.lastIndexOf(close); at >= 0; at = at ? begun.lastIndexOf(close, at - 1) : -1) {
    const rest = restAfter(begun.slice(at + close.length), body);
    if (rest !== undefined) return rest;
  }
  return undefined;
}

/** Goes on from the place in the text that reads like the end of the prompt. */
function restAfterAnchor(begun, text) {
  const plain = text.replace(/[⟦⟧]/g, "");
  for (const anchor of ANCHOR_LENGTHS.map((length) => begun.trimEnd().slice(-length))) {
    const at = plain.indexOf(anchor);
    if (at >= 0) return restAfter(plain.slice(0, at + anchor.length), text);
  }
  return undefined;
}

function restOfTurn(family, turn, begun) {
  const [open, close] = family.thought;
  const isInThought = begun.includes(open) && !begun.includes(close);
  const reasoning = isInThought ? (turn.reasoning ?? "") : turn.reasoning;
  const opener = family.opensThought && reasoning !== undefined ? open : "";
  const whole = opener + family.write({ ...turn, reasoning });
  const body = family.write({ ...turn, reasoning: undefined });
  return restAfter(begun, whole) ?? restAfterThought(begun, close, body) ?? restAfterAnchor(begun, whole) ?? body;
}

function textFor(family, turn, { prompt, grammar, constrained }) {
  const begun = begunIn(prompt, family);
  const schema = jsonSchemaOf(grammar);
  if (!schema) return restOfTurn(family, turn, begun);
  const json = jsonFor(schema, turn, begun);
  if (constrained || begun.includes(family.thought[1])) return json + family.end;
  return restOfTurn(family, { reasoning: turn.reasoning, content: json, isJson: true }, begun);
}

/** The script for one generation. What the model copies, it copies as its prompt has it. */
export function goOn(family, { turn, copies }, generation) {
  const text = textFor(family, turn, generation);
  const seen = copies?.from.exec(generation.prompt)?.[0];
  return seen ? text.replace(copies.meant, () => seen) : text;
}
