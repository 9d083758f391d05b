import { expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { Profiles } from "../../src/profile/profiles.ts";
import { poolOf } from "../support/in-process.ts";
import { isLateSystem, jobOrigin } from "../support/job.ts";

/** @param refusalOf Gives the error with which `/tokenize` answers a conversation, if any. */
async function profileOf(template, refusalOf = () => undefined) {
  const tokenize = ({ body, tokens }) =>
    refusalOf(body.messages ?? []) || {
      status: 200,
      body: { tokens: tokens.map(({ id }) => id), token_strs: tokens.map(({ text }) => text) },
    };
  const pool = poolOf({ ...jobOrigin(template), routes: { "/tokenize": tokenize } });
  return new Profiles(() => {}).profileOf(pool.members[0], await pool.resolve("m", () => {}));
}

test.each([
  ["stays", false],
  ["lost", true],
  ["moved", true],
  ["opens no turn", true],
  ["drops thoughts", true],
  ["lists the tools", true],
])("where a late system message is %j, the profile says that it is misplaced: %s", async (lateSystem, expected) => {
  expect((await profileOf({ lateSystem })).misplacesLateSystem).toBe(expected);
});

test("a late system message that is refused is misplaced, whatever the words", async () => {
  const profile = await profileOf({}, (messages) => messages.some(isLateSystem) && refusal(400, "No."));
  expect(profile.misplacesLateSystem).toBe(true);
});

test("a sample that the origin is too busy for shows nothing", async () => {
  const profile = await profileOf({}, (messages) => messages.some(isLateSystem) && refusal(503, "Busy."));
  expect(profile.misplacesLateSystem).toBeUndefined();
});

test.each([
  ["since the user", { withTools: false, withoutTools: false }, true],
  ["with tools", { withTools: true, withoutTools: false }, false],
  ["all", { withTools: true, withoutTools: true }, false],
])("a template that keeps thoughts (%s) is known by that", async (keeps, keepsThoughts, dropsThoughtsForUser) => {
  const profile = await profileOf({ keeps });
  expect(profile).toMatchObject({ keepsThoughts, dropsThoughtsForUser });
  expect(profile.thoughtSwitch).toBeUndefined();
});

test("a template that refuses a user's message after a result is taken to drop thoughts for one", async () => {
  const hasUserAfterResult = (messages) =>
    messages.some(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool");
  const profile = await profileOf({ keeps: "all" }, (messages) => hasUserAfterResult(messages) && refusal(400, "No."));
  expect(profile.dropsThoughtsForUser).toBe(true);
});

test.each([
  ["preserve_thinking", true],
  ["clear_thinking", false],
  ["drop_thinking", false],
  ["truncate_history_thinking", false],
])("the switch %s is found", async (...option) => {
  expect((await profileOf({ option })).thoughtSwitch).toBe(option[0]);
});
