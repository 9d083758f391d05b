import { describe, expect, test } from "vitest";
import { endsInResult, isReminder, withoutReminders } from "../../src/prompt/reminders.ts";
import { WEATHER } from "../support/harmony.ts";
import { messagesTurnOf, playTurn, turnOf } from "../support/in-process.ts";
import { assistant, calling, jobOrigin, reminder, result, seenIn, step, system, user } from "../support/job.ts";

const CLOCK = "Mind the time.";
const TASK = [system("Be brief."), user("Compare the cities.")];
const OSLO = step("Oslo", "Rain.", "First Oslo.");
const ROME = step("Rome", "Sun.", "Then Rome.");
const IMAGE = { type: "image_url", image_url: { url: "data:image/png;base64,AA" } };
const FORMS = { "a system message": system, "a user's block": (text) => user(reminder(text)) };
const MISPLACING = ["refused", "lost", "moved", "opens no turn", "drops thoughts"];

/** The one request that the origin gets for a history. */
async function askFor(messages, template, request) {
  const origin = jobOrigin(template);
  const turn = await playTurn({ model: "m", tools: [WEATHER], messages, ...request }, [{ content: "Yes." }], {
    origin,
  });
  expect([turn.content, turn.asks.length]).toEqual(["Yes.", 1]);
  return turn.asks[0];
}

const rolesIn = ({ body }) => body.messages.map(({ role }) => role).join(" ");
const messagesOf = (messages) => turnOf({ messages }).messages;

test.each([
  [system(CLOCK), true],
  [{ role: "developer", content: CLOCK }, true],
  [user(reminder(CLOCK)), true],
  [user(`\n${reminder("One.")}\n\n${reminder("Two.")}\n`), true],
  [user([{ type: "text", text: reminder(CLOCK) }]), true],
  [user(CLOCK), false],
  [user(""), false],
  [user(`${reminder(CLOCK)}\nStop now.`), false],
  [user(`${reminder("One.")} Stop now. ${reminder("Two.")}`), false],
  [user("<system-reminder> is a tag. What is it for?"), false],
  [user([{ type: "text", text: reminder(CLOCK) }, IMAGE]), false],
  [user(reminder("The user sent a new message while you were working:\nStop now.")), false],
  [system("The user has sent the following message: Stop now."), false],
  [assistant(reminder(CLOCK)), false],
])("%j is a reminder: %s", (message, expected) => {
  expect(isReminder(messagesOf([message])[0])).toBe(expected);
});

test.each([
  [`Rain.\n\n${reminder(CLOCK)}`, "Rain."],
  [`${reminder("One.")}\nRain.\n${reminder("Two.")}`, "Rain."],
  ["Rain. <system-reminder> never closed", "Rain. <system-reminder> never closed"],
])("%j less its reminders is %j", (text, expected) => {
  expect(withoutReminders(text)).toBe(expected);
});

test.each([
  ["a result", OSLO, true],
  ["a result and reminders", [...OSLO, system(CLOCK), user(reminder(CLOCK))], true],
  ["a result and the user's words", [...OSLO, user("Stop.")], false],
  ["an answer and a reminder", [...OSLO, assistant("Rain."), system(CLOCK)], false],
])("a history that ends in %s ends in a result: %j", (_, messages, expected) => {
  expect(endsInResult(messagesOf([...TASK, ...messages]))).toBe(expected);
});

describe.each(Object.entries(FORMS))("a reminder that comes as %s", (_, form) => {
  test.each([...MISPLACING, "stays"])(
    "costs no thought and no cache where a late system message is %j",
    async (lateSystem) => {
      const first = [...TASK, ...OSLO, form("Nine left.")];
      const before = seenIn(await askFor(first, { lateSystem }));
      const after = seenIn(await askFor([...first, ...ROME, form("Eight left.")], { lateSystem }));
      expect(after).toMatch(/First Oslo\..*Rain\..*Nine left\..*Then Rome\..*Sun\..*Eight left\..*\[assistant\]\n$/s);
      expect(after.slice(0, before.length)).toBe(before);
    },
  );

  test("joins the result before it, in one pair of tags", async () => {
    const { body } = await askFor([...TASK, ...OSLO, form(CLOCK)], { lateSystem: "moved" });
    expect(body.messages.at(-1)).toEqual(result("Oslo", `Rain.\n\n${reminder(CLOCK)}`));
  });

  test("joins the result that it stands before, if it parts a call from that", async () => {
    const ask = await askFor([...TASK, OSLO[0], form(CLOCK), OSLO[1]], { lateSystem: "refused" });
    expect(rolesIn(ask)).toBe("system user assistant tool");
    expect(ask.body.messages.at(-1).content).toBe(`Rain.\n\n${reminder(CLOCK)}`);
  });

  test("does not part the results of one step", async () => {
    const both = calling([
      ["a", "Oslo"],
      ["b", "Rome"],
    ]);
    const ask = await askFor([...TASK, both, result("a", "Rain."), form(CLOCK), result("b", "Sun.")], {
      lateSystem: "lost",
    });
    expect(ask.body.messages.slice(3).map(({ content }) => content)).toEqual([`Rain.\n\n${reminder(CLOCK)}`, "Sun."]);
  });

  test("stays as it is on a template that is none the worse for it", async () => {
    expect((await askFor([...TASK, ...OSLO, form(CLOCK)], { keeps: "all" })).body.messages.slice(-2)).toEqual([
      OSLO[1],
      form(CLOCK),
    ]);
  });

  test("joins no result that the user has spoken after", async () => {
    const ask = await askFor([...TASK, ...OSLO, user("Stop."), form(CLOCK)], { lateSystem: "moved" });
    expect(ask.body.messages[3]).toEqual(OSLO[1]);
    expect(seenIn(ask)).toMatch(/Stop\..*Mind the time\./s);
  });
});

test("a system message stays one where only a user's message would cost thoughts", async () => {
  expect((await askFor([...TASK, ...OSLO, system(CLOCK)], {})).body.messages.at(-1)).toEqual(system(CLOCK));
});

test.each(MISPLACING)("a history that ends in an answer and a system message opens a turn (%s)", async (lateSystem) => {
  const ask = await askFor([...TASK, assistant("Which?"), system(CLOCK)], { lateSystem });
  expect(seenIn(ask)).toMatch(/Which\?.*Mind the time\..*\[assistant\]\n$/s);
});

test.each([
  "Stop now.",
  `${reminder(CLOCK)}\nStop now.`,
  reminder("The user sent a new message while you were working:\nStop now."),
])("what the user typed stays the user's: %j", async (text) => {
  const { body } = await askFor([...TASK, ...OSLO, user(text)], { lateSystem: "refused" });
  expect(body.messages.slice(-2)).toEqual([OSLO[1], user(text)]);
});

test("where no sample shows the template of a model that thinks, a reminder joins the result", async () => {
  const origin = { ...jobOrigin(), tokenize: false, routes: {} };
  const messages = [...TASK, ...OSLO, user(reminder(CLOCK))];
  const { asks } = await playTurn({ model: "m", messages }, [{ content: "Yes." }], { origin });
  expect(rolesIn(asks[0])).toBe("system user assistant tool");
});

test("a result keeps its image beside a reminder", async () => {
  const { body } = await askFor([...TASK, OSLO[0], result("Oslo", [IMAGE]), user(reminder(CLOCK))], {});
  expect(body.messages.at(-1).content).toEqual([IMAGE, { type: "text", text: reminder(CLOCK) }]);
});

test("a client that turns a template's keeping of thoughts off still has those of the loop", async () => {
  const template = { keeps: "all", option: ["clear_thinking", false] };
  const request = { chat_template_kwargs: { clear_thinking: true } };
  expect(seenIn(await askFor([...TASK, ...OSLO, user(reminder(CLOCK))], template, request))).toContain("First Oslo.");
});

test.each([
  [[reminder(CLOCK)], "user assistant tool"],
  [[reminder(CLOCK), "Stop now."], "user assistant tool user"],
])("on Messages, the blocks %j after a result give the roles %s", async (texts, roles) => {
  const messages = [
    user("Oslo?"),
    assistant([{ type: "tool_use", id: "a", name: "get_weather", input: { city: "Oslo" } }]),
    user([
      { type: "tool_result", tool_use_id: "a", content: "Rain." },
      ...texts.map((text) => ({ type: "text", text })),
    ]),
  ];
  const setup = { origin: jobOrigin(), read: messagesTurnOf };
  const { asks } = await playTurn({ model: "m", messages }, [{ content: "Yes." }], setup);
  expect(rolesIn(asks[0])).toBe(roles);
  for (const text of texts) expect(seenIn(asks[0])).toContain(text);
});
