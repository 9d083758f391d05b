import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GENERIC } from "../../src/families/index.ts";
import { adapt } from "../../src/prompt/adaptations.ts";
import { tidyHistory } from "../../src/prompt/history.ts";
import { findLoops, withLoopNotes } from "../../src/prompt/loops.ts";
import { wireMessages } from "../../src/prompt/wire.ts";
import { runs } from "../support/arbitraries.ts";
import { playTurn, turnOf } from "../support/in-process.ts";
import { assistant, calling, jobOrigin, reminder, result, seenIn, system, user } from "../support/job.ts";

const messagesOf = (messages) => turnOf({ messages }).messages;
const callsWith = (ids) => calling([...ids].map((id, at) => [id, `City ${at}`]));

describe("results come in the order of their calls", () => {
  test.each([
    ["as they finished", ["a", "b", "c"], ["c", "a", "b"], [1, 2, 0]],
    ["already so", ["a", "b"], ["a", "b"], [0, 1]],
    ["with one id for all", ["a", "a", "a"], ["a", "a", "a"], [0, 1, 2]],
    ["with one id twice", ["a", "b", "a"], ["b", "a", "a"], [1, 0, 2]],
    ["with empty ids", ["", ""], ["", ""], [0, 1]],
    ["with one missing", ["a", "b", "c"], ["c", "a"], [1, 0]],
    ["with one for no call", ["a", "b"], ["x", "b", "a"], [2, 1, 0]],
  ])("%s", (_, ids, sent, order) => {
    const messages = messagesOf([user("Hi"), callsWith(ids), ...sent.map((id, at) => result(id, `${at}`))]);
    expect(
      tidyHistory(messages, GENERIC)
        .slice(2)
        .map(({ content }) => Number(content)),
    ).toEqual(order);
  });

  test("and each stays in its own step, though the steps have the same ids", () => {
    const stepWith = (first, second) => [callsWith("ab"), result("b", second), result("a", first)];
    const tidied = tidyHistory(messagesOf([user("Hi"), ...stepWith("1", "2"), ...stepWith("3", "4")]), GENERIC);
    expect(tidied.map(({ content }) => content)).toEqual(["Hi", "", "1", "2", "", "3", "4"]);
  });

  test.each([
    ["a template", { model: "m" }, jobOrigin()],
    ["gpt-oss", {}, undefined],
  ])("in the prompt of %s", async (_, request, origin) => {
    const messages = [user("Hi"), callsWith("ab"), result("b", "Second."), result("a", "First.")];
    const { asks } = await playTurn({ ...request, messages }, [{ content: "Yes.", text: "Yes." }], { origin });
    expect(seenIn(asks[0])).toMatch(/First\..*Second\./s);
  });
});

describe("in any job", () => {
  const aside = fc.constantFrom(system("Mind the time."), user(reminder("Mind the list.")));
  // Few cities and fewer results, so that many jobs go round.
  const outcome = fc.tuple(fc.constantFrom("Oslo", "Rome"), fc.constantFrom("Rain.", "Rain.", "Rain.", "Sun."));
  const calls = fc.array(outcome, { minLength: 1, maxLength: 3 }).chain((outcomes) => {
    const results = outcomes.map(([, text], at) => result(`id${at}`, text));
    const asked = calling(
      outcomes.map(([city], at) => [`id${at}`, city]),
      "Hm.",
    );
    return fc.array(aside, { maxLength: 2 }).chain((asides) => {
      const all = [...results, ...asides];
      return fc.shuffledSubarray(all, { minLength: all.length }).map((shuffled) => [asked, ...shuffled]);
    });
  });
  const talk = fc.oneof(
    fc.constant([assistant("Done.", "So."), user("Go on.")]),
    aside.map((message) => [assistant("Done."), message]),
    calls.map((messages) => [...messages, user("Be quick.")]),
  );
  const job = fc.array(fc.oneof({ arbitrary: calls, weight: 12 }, talk), { minLength: 2, maxLength: 14, size: "max" });
  const adaptations = fc.subarray([
    ...["system-first", "no-system", "reminders-in-results", "short-call-ids"],
    ...["single-calls", "results-in-text", "alternate"],
  ]);

  function sentFor(steps, wanted) {
    const messages = messagesOf([system("Be brief."), user("Compare."), ...steps.flat()]);
    const history = tidyHistory(withLoopNotes(messages, findLoops(messages)), GENERIC);
    return wireMessages(adapt(history, GENERIC, new Set(wanted)));
  }

  test("each prompt begins with the last one", () => {
    let told = 0;
    const property = fc.property(job, adaptations, (steps, wanted) => {
      const whole = sentFor(steps, wanted);
      if (/same|repeat/.test(JSON.stringify(whole))) told++;
      for (let count = 0; count < steps.length; count++) {
        const earlier = sentFor(steps.slice(0, count), wanted);
        expect(whole.slice(0, earlier.length)).toEqual(earlier);
      }
    });
    fc.assert(property, runs(200));
    expect(told).toBeGreaterThan(10);
  });

  test("nothing that the client sent is lost or doubled", () => {
    const textsIn = (messages) =>
      JSON.stringify(messages)
        .match(/Mind the \w+|Rain\.|Sun\.|Go on|Be quick|Done/g)
        .sort();
    const property = fc.property(job, adaptations, (steps, wanted) => {
      expect(textsIn(sentFor(steps, wanted))).toEqual(textsIn(steps));
    });
    fc.assert(property, runs(200));
  });
});
