import fc from "fast-check";
import { expect, test } from "vitest";
import { isControl, Tokenizer } from "../../src/cli/scripted/tokenizer.ts";
import { renderPrompt, SEPARATOR_ID } from "../../src/harmony/index.ts";
import { repairArguments } from "../../src/json/arguments.ts";
import {
  brokenArguments,
  CONTROL_TOKEN,
  chatReply,
  clientText,
  harmonyOutput,
  request,
  runs,
  SECRET,
} from "../support/arbitraries.ts";
import { randomSplit } from "../support/cases.ts";
import { damagedArguments } from "../support/damaged-json.ts";
import { readChat, readHarmony, turnOf } from "../support/in-process.ts";

const seed = fc.integer({ min: 1, max: 2 ** 30 });

/**
 * Repairs are left out: one that acts on text past the point of hanging up shows only if that text came in the same read.
 * So does the text after a faulty call, which is stopped only if it has not ended by the end of a read.
 */
function expectSameTurn({ repairs: _, ...split }, { repairs: __, ...whole }) {
  if (split.fault !== "invalid_arguments") return expect(split).toEqual(whole);
  expect(whole.reasoning.startsWith(split.reasoning) && whole.content.startsWith(split.content)).toBe(true);
  // A call that was stopped never came to the limit that cuts it in the whole reply.
  if (whole.finish === "length") return expect(split.calls).toEqual([]);
  expect({ ...split, reasoning: "", content: "" }).toEqual({ ...whole, reasoning: "", content: "" });
}

function expectWellFormed({ content, calls, finish }, { tool_choice, response_format, stop }) {
  expect(content).not.toContain(SECRET);
  for (const call of calls) {
    expect(["get_weather", "run"]).toContain(call.name);
    expect(JSON.parse(call.arguments).constructor).toBe(Object);
  }
  if (tool_choice === "none") expect(calls).toEqual([]);
  if (finish !== "stop") return;
  expect(["auto", "none"]).toContain(tool_choice);
  if (stop) return;
  expect(content.trim()).not.toBe("");
  if (response_format) expect(JSON.parse(content).constructor).toBe(Object);
}

test("any gpt-oss output, split anywhere, gives one well-formed turn or one fault", async () => {
  const property = fc.asyncProperty(
    harmonyOutput,
    request,
    fc.constantFrom("stop", "length"),
    seed,
    async (output, fields, finish, at) => {
      const whole = await readHarmony(output, (text) => [text], { ...fields, finish });
      expectSameTurn(await readHarmony(output, (text) => randomSplit(text, at), { ...fields, finish }), whole);
      expectWellFormed(whole, fields);
      // A token may be spoken of inside a sentence, unless it ends a message.
      expect(whole.content + whole.reasoning).not.toMatch(/<\|(end|call|return|endoftext)\|>/);
      for (const text of [whole.content, whole.reasoning]) expect(text.trim().search(CONTROL_TOKEN)).not.toBe(0);
    },
  );
  await fc.assert(property, runs(2000));
});

test("any chat reply, split anywhere, gives one well-formed turn or one fault", async () => {
  const property = fc.asyncProperty(chatReply, request, fc.boolean(), seed, async (reply, fields, opensThink, at) => {
    const whole = await readChat(reply, (text) => [text], fields, opensThink);
    expectSameTurn(await readChat(reply, (text) => randomSplit(text, at), fields, opensThink), whole);
    expectWellFormed(whole, fields);
  });
  await fc.assert(property, runs(2000));
});

test("valid arguments that were damaged are repaired to the original", () => {
  const property = fc.property(damagedArguments, ({ original, damaged, envelope }) => {
    const repaired = { json: original, wasRepaired: true };
    expect(repairArguments(damaged, true)).toEqual(repaired);
    // Unless the model was seen to end the call, more may have been meant to follow.
    expect(repairArguments(damaged, false)).toEqual(envelope === "the last brace missing" ? undefined : repaired);
  });
  fc.assert(property, runs(3000));
});

test("whatever is made of random text is an object with every letter and digit that the model wrote, and no other", () => {
  const substance = (text) =>
    text
      .toLowerCase()
      .replace(/\\+n|[^a-z0-9]/g, "")
      .replaceAll("n", "");
  const property = fc.property(brokenArguments, fc.boolean(), (raw, isEnded) => {
    const repaired = repairArguments(raw, isEnded);
    if (!repaired) return;
    expect(JSON.parse(repaired.json).constructor).toBe(Object);
    if (!/\/\/|`/.test(raw)) expect(substance(repaired.json)).toBe(substance(raw));
  });
  fc.assert(property, runs(3000));
});

test("no text of a client's adds a control token to the prompt", () => {
  const controlTokens = (text) => {
    const parameters = { properties: { [text]: { description: text, enum: [text], default: text } } };
    const turn = turnOf({
      messages: [
        { role: "system", content: text },
        { role: "user", content: [text, text] },
        {
          role: "assistant",
          content: text,
          reasoning: text,
          tool_calls: [{ id: "1", function: { name: text, arguments: text } }],
        },
        { role: "tool", tool_call_id: "1", content: text },
        { role: "tool", tool_call_id: "lost", name: text, content: text },
      ],
      tools: [{ function: { name: "f", description: text, parameters } }],
      response_format: { type: "json_schema", json_schema: { name: text, description: text, schema: parameters } },
    });
    return new Tokenizer().encode(renderPrompt(turn)).filter((token) => isControl(token) && token.id !== SEPARATOR_ID);
  };
  const expected = controlTokens("plain");
  // The stand-in tokenizer gives ⟦ a meaning of its own.
  const texts = clientText.filter((text) => text !== "" && !text.includes("⟦"));
  fc.assert(
    fc.property(texts, (text) => void expect(controlTokens(text)).toEqual(expected)),
    runs(300),
  );
});
