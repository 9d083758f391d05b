import { describe, expect, test } from "vitest";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer } from "../support/harmony.ts";
import { system, user } from "../support/job.ts";

const LINE = "x-anthropic-billing-header: cc_version=2.1.0.a1b; cc_entrypoint=cli; cch=1fdf3;";
const RULES = "You are Claude Code.\nBe brief; set x=1;";

const edge = useEdge();

const partsOf = (texts, type) => (Array.isArray(texts) ? texts.map((text) => ({ type, text })) : texts);
const leading = (instructions, type) => (instructions ? [system(partsOf(instructions, type))] : []);

/** Each API's request with these instructions, which are a text or the texts of several parts. */
const APIS = {
  "/v1/chat/completions": (instructions, said) => ({ messages: [...leading(instructions, "text"), said] }),
  "/v1/messages": (instructions, said) => ({ system: partsOf(instructions, "text"), messages: [said] }),
  "/v1/responses": (instructions, said) =>
    typeof instructions === "string"
      ? { instructions, input: [said] }
      : { input: [...leading(instructions, "input_text"), said] },
};

describe.each(Object.entries(APIS))("on %s, Claude Code's billing line", (path, bodyWith) => {
  async function promptFor(instructions, said = user("Hi")) {
    edge.origin.play({ text: answer("Hello.") });
    expect((await edge.post(path, { model: GPT_OSS, ...bodyWith(instructions, said) })).status).toBe(200);
    return edge.origin.asks[0].prompt;
  }

  test.each([
    ["as a part of its own", [LINE, RULES]],
    ["as the first line of a text", `${LINE}\n${RULES}`],
    ["before a blank line", `${LINE}\r\n\r\n${RULES}`],
    ["glued to the next text", LINE + RULES],
    ["with no last semicolon", `${LINE.slice(0, -1)}\n${RULES}`],
    ["in a form that has no fields", ["x-anthropic-billing-header: 1fdf3", RULES]],
  ])("leaves no trace %s", async (_, instructions) => {
    expect(await promptFor(instructions)).toBe(await promptFor(RULES));
  });

  test.each([[LINE], [[LINE]]])("leaves no empty instructions (%j)", async (instructions) => {
    expect(await promptFor(instructions)).toBe(await promptFor(undefined));
  });

  test("stays where the user quotes it, or a sentence names it", async () => {
    const sentence = `Never send ${LINE}`;
    const prompt = await promptFor(sentence, user(`${LINE}\nWhat is this?`));
    expect(prompt).toContain(sentence);
    expect(prompt).toContain(`${LINE}\nWhat is this?`);
  });
});
