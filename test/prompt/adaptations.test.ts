import { describe, expect, test } from "vitest";
import { playTurn } from "../support/in-process.ts";
import { assistant, jobOrigin, step, user } from "../support/job.ts";

async function play(messages, origin) {
  const { asks, ...turn } = await playTurn({ model: "m", messages }, [{ content: "Yes." }], { origin });
  expect(turn).toMatchObject({ content: "Yes.", finish: "stop" });
  return asks.map(({ body }) => body.messages);
}

const rolesOf = (messages) => messages.map(({ role }) => role).join(" ");

describe("an empty assistant's message", () => {
  const llamaCpp = { ...jobOrigin(), ownedBy: "llamacpp" };

  test.each([[""], [null], [" \n"]])("is not sent to llama.cpp at the end (%j)", async (content) => {
    const sent = await play([user("Hi"), ...step("Oslo"), assistant(content)], llamaCpp);
    expect(sent.map(rolesOf)).toEqual(["user assistant tool"]);
  });

  test("does not come back into llama.cpp's prompt when the job goes on", async () => {
    const sent = await play([user("Hi"), assistant(""), assistant("Hello."), user("Well?")], llamaCpp);
    expect(sent.map(rolesOf)).toEqual(["user assistant user"]);
  });

  test("is sent to a server that takes it", async () => {
    expect((await play([user("Hi"), assistant("")], jobOrigin())).map(rolesOf)).toEqual(["user assistant"]);
  });

  test.each([
    "Assistant response prefill is incompatible with enable_thinking.",
    "Cannot have 2 or more assistant messages at the end of the list.",
  ])("is left out once a gateway passes on the words %j", async (words) => {
    const refuses = ({ messages }) => messages?.at(-1).role === "assistant" && words;
    const sent = await play([user("Hi"), assistant(""), assistant("")], { ...jobOrigin(), refuses });
    expect(rolesOf(sent.at(-1))).toBe("user");
  });
});

test("a template that wants a thought in every turn gets an empty one where there is none", async () => {
  const lacksThought = ({ role, reasoning_content }) => role === "assistant" && reasoning_content === undefined;
  const refuses = ({ messages }) => messages?.some(lacksThought) && "Assistant message is missing a thinking field.";
  const messages = [user("Hi"), assistant("Hello."), user("Oslo?"), ...step("Oslo", "Rain.", "Hm.")];
  const [sent, ...more] = await play(messages, { ...jobOrigin(), refuses });
  expect([sent[1].reasoning_content, sent[3].reasoning_content, more]).toEqual(["", "Hm.", []]);
});

test.each([
  ["moonshotai/Kimi-K2.5", [0, 1, 2].map((index) => `functions.get_weather:${index}`)],
  ["mistralai/Devstral-Small-2507", ["call00000", "aB3dE6gH9", "call00002"]],
])("past calls and their results get the ids that the template of %s needs", async (root, ids) => {
  const messages = [user("Hi"), ...["call_8f2c-long", "aB3dE6gH9", "short"].flatMap((id) => step(id))];
  const [sent] = await play(messages, { models: [{ id: "m", root }] });
  expect(sent.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id))).toEqual(ids);
  expect(sent.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(ids);
});

test("an id of nine characters keeps that length in a long job", async () => {
  const steps = Array.from({ length: 41 }, (_, at) => step(`city-${at}`, `Rain on day ${at}.`));
  const [sent] = await play([user("Hi"), ...steps.flat()], { models: [{ id: "m", root: "Devstral-Small-2507" }] });
  expect(sent.at(-1).tool_call_id).toBe("call00014");
});
