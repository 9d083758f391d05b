import { expect, test } from "vitest";
import { formatProfile } from "../../../src/cli/doctor/profile.ts";
import { readSetting } from "../../../src/config/settings.ts";
import { chat } from "../../support/chat.ts";
import { forThisTest, startOrigin, startProxy } from "../../support/edge.ts";
import { WEATHER } from "../../support/harmony.ts";
import { deed, pondered, STOP, unknownOrigin } from "../../support/unknown-model.ts";
import { runCommand } from "../command.ts";

const ORIGIN = { quote: (text) => text };
const entryIn = (printed) => /^MODELS='([^']*)'$/m.exec(printed)?.[1];

test("a format that was learned is printed as an entry of MODELS, by which a Worker serves the model", async () => {
  const origin = await forThisTest(startOrigin(unknownOrigin()));
  origin.play({ text: "Hello.", content: "Hello." });
  const { stdout } = await runCommand(["doctor", "--origin", origin.url, "--model", "m", "--runs", "0"]);
  const MODELS = entryIn(stdout);
  expect(readSetting({ MODELS }, "MODELS").get("m").format).toMatchObject({
    think: { open: "<ponder>" },
    stopTokens: [STOP],
  });

  const proxy = await forThisTest(startProxy({ ORIGINS: origin.url, MODELS }));
  origin.play({ text: pondered("Hm.") + deed("get_weather", { city: "Oslo" }) + STOP });
  expect(await chat(proxy, { model: "m", tools: [WEATHER], stream: true })).toMatchObject({
    reasoning: "Hm.\n",
    content: "",
    calls: [{ name: "get_weather", arguments: '{"city":"Oslo"}' }],
  });
});

test("the entry is whole, and holds nothing that a shell or a terminal would act on", () => {
  const format = { stopTokens: ["<it's>", "\u001b[0m", "\u009b", "\u202e", "\u{e0001}", `<${"long".repeat(45)}>`] };
  const MODELS = entryIn(formatProfile({ format }, "Bob's", ORIGIN));
  expect(MODELS).toMatch(/^[ -~]+$/);
  expect(readSetting({ MODELS }, "MODELS").get("bob's")).toEqual({ format });
});

test("a built-in format is printed by its name alone", () => {
  const printed = formatProfile({ format: "hermes" }, "m", ORIGIN);
  expect(printed).toContain('format: "hermes"');
  expect(printed).not.toContain("MODELS");
});
