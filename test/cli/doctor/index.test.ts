import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { TASKS } from "../../../src/cli/doctor/tasks.ts";
import { GPT_OSS, QWEN } from "../../support/edge.ts";
import { runCommand } from "../command.ts";
import { ableModel, grammarOf, taskOf } from "./able-model.ts";
import { NEEDS_FLAGS, originWith, refusal } from "./origin-with.ts";

const CALL_TASKS = TASKS.filter(({ calls }) => calls).length;

async function plainServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://localhost:${server.address().port}`;
}

async function doctor(url, flags = [], env = {}) {
  const { code, stdout, stderr } = await runCommand(["doctor", "--origin", url, "--json", "--runs", "1", ...flags], {
    env,
  });
  const report = JSON.parse(stdout);
  return { code, printed: stdout + stderr, problems: report.checks.filter(({ status }) => status !== "ok"), ...report };
}

/** The one thing that the checks find wrong. */
async function diagnose(url, flags = [], env = {}) {
  const { code, problems } = await doctor(url, [...flags, "--runs", "0"], env);
  expect(problems).toHaveLength(1);
  const [{ status, check, detail, advice }] = problems;
  expect(code).toBe(status === "fail" ? 1 : 0);
  return `${status} ${check}: ${detail} ${advice}`;
}

describe("a healthy origin", () => {
  test.each([
    [GPT_OSS, "harmony", []],
    [QWEN, "hermes", []],
    [QWEN, "hermes", ["--no-stream"]],
  ])("passes every check and every task both ways: %s, %s %j", async (id, format, flags) => {
    const origin = await originWith();
    const { code, problems, version, model, profile, comparison } = await doctor(`${origin.named}/v1/`, [
      "--model",
      id.toUpperCase(),
      ...flags,
    ]);
    expect({ code, problems, version }).toEqual({ code: 0, problems: [], version: 2 });
    expect({ model, profile }).toMatchObject({ model: { id }, profile: { format } });
    for (const arm of Object.values(comparison.arms)) {
      expect(arm).toMatchObject({ wellFormed: { count: TASKS.length }, rightCalls: { count: CALL_TASKS } });
      expect(arm.rightAnswers.value).toBe(1);
      expect(arm.totalMs.low).toBeLessThan(arm.totalMs.high);
      expect("firstTokenMs" in arm).toBe(flags.length === 0);
    }
    expect(comparison).toMatchObject({ tasks: { better: 0, worse: 0, pValue: 1 }, cautions: [] });
  });

  test("gets a table, a progress bar and no claim of a gain", async () => {
    const { stdout, stderr } = await runCommand(["doctor", "--origin", (await originWith()).named, "--runs", "1"]);
    expect(stdout).toMatch(/ok +grammar +A JSON schema is enforced/);
    expect(stdout).toMatch(/Well-formed turns.*21\/21 {2}100% \[85 to 100\].*21\/21 {2}100% \[85 to 100\]/);
    expect(stdout).toContain("no clear difference");
    expect(stderr).toContain("21/21 requests");
  });

  test("has its profile printed, even when nothing is measured", async () => {
    const origin = await originWith(undefined, { ownedBy: "vllm", version: "0.36.0" });
    const { stdout } = await runCommand(["doctor", "--origin", origin.named, "--model", QWEN, "--runs", "0"]);
    expect(stdout).toMatch(/profile of this model.*format: "hermes".*hasToolParser: true/s);
    expect(stdout).toContain('version: "0.36.0"');
  });

  test("gets each request once each way, with one seed and limit, and the arms take turns to go first", async () => {
    const origin = await originWith();
    await doctor(origin.named, ["--runs", "2", "--concurrency", "1", "--max-tokens", "99"]);
    const asks = origin.asks.filter((ask) => taskOf(ask)?.id === "enum");
    expect(asks.map(({ body }) => [body.messages ? "origin" : "proxy", body.seed, body.max_tokens])).toEqual([
      ["origin", 3, 99],
      ["proxy", 3, 99],
      ["proxy", 24, 99],
      ["origin", 24, 99],
    ]);
  });
});

describe("each defect is named, with what to change", () => {
  test("a bare IP address", async () => {
    expect(await diagnose((await originWith()).url)).toMatch(/^warn address: 127.0.0.1 is a bare IP.*DNS name/);
  });

  test("nothing listens", async () => {
    const origin = await originWith();
    await origin.close();
    expect(await diagnose(origin.named)).toMatch(/^fail reachable: .*ECONNREFUSED/);
  });

  test("the server never answers", async () => {
    expect(await diagnose(await plainServer(() => {}), ["--timeout", "1"])).toMatch(/^fail reachable: .*too long/);
  });

  test.each([
    [1, /^fail models: /],
    [2, /^fail reachable: /],
  ])("the connection is lost %i times, and the first is forgiven", async (losses, expected) => {
    let requests = 0;
    const url = await plainServer((_, response) => (requests++ < losses ? response.destroy() : response.end()));
    expect(await diagnose(url)).toMatch(expected);
  });

  test("the key is wrong", async () => {
    const origin = await originWith(undefined, { apiKey: "right" });
    expect(await diagnose(origin.named, ["--api-key", "wrong"])).toMatch(/^fail key: .*401.*ORIGIN_API_KEY/);
  });

  test("the key does not guard /invocations", async () => {
    const intercept = ({ url, headers }, response) =>
      url === "/invocations" && !headers.authorization && response.writeHead(400).end();
    const origin = await originWith(undefined, { apiKey: "right", intercept });
    expect(await diagnose(origin.named, ["--api-key", "right"])).toMatch(/^warn open-route: .*without the key.*Block/);
  });

  test("a login page is in the way", async () => {
    const url = await plainServer((_, response) => response.writeHead(302, { location: "/login" }).end());
    expect(await diagnose(url)).toMatch(/^fail key: .*redirects.*--header/);
  });

  test.each([
    [200, "<html>", /^fail models: .*other than a list/],
    [404, "Not here", /^fail models: .*404: Not here/],
    [200, '{"data":[]}', /^fail models: .*no models/],
  ])("/v1/models gives %i %s", async (status, body, expected) => {
    expect(await diagnose(await plainServer((_, response) => response.writeHead(status).end(body)))).toMatch(expected);
  });

  test("the model is not listed", async () => {
    expect(await diagnose((await originWith()).named, ["--model", "other"])).toMatch(
      /^fail models: .*\(harmony\).*\(hermes\)/,
    );
  });

  test.each([GPT_OSS, QWEN])("%s cannot generate", async (model) => {
    const origin = await originWith(() => refusal(500, "The engine died."));
    expect(await diagnose(origin.named, ["--model", model])).toMatch(/^fail generation: .*The engine died/);
  });

  test("control tokens are stripped, after which nothing is measured", async () => {
    const origin = await originWith(({ body }) => void Object.assign(body, { skip_special_tokens: true }));
    expect(await diagnose(origin.named)).toMatch(/^fail control-tokens: .*skip_special_tokens/);
    expect((await doctor(origin.named)).trials).toEqual([]);
  });

  test("there is no /tokenize", async () => {
    expect(await diagnose((await originWith(undefined, { tokenize: false })).named)).toMatch(/^warn tokenize: /);
  });

  test("gpt-oss has a name that hides it, until MODELS is set as advised", async () => {
    const origin = await originWith(undefined, { models: [{ id: "house", root: "/gpt-oss", max_model_len: 4096 }] });
    const [, advised] = /Set MODELS to (.*)/.exec(
      await diagnose(origin.named, [], { MODELS: '{"*":{"format":"generic"}}' }),
    );
    expect(await doctor(origin.named, [], { MODELS: advised })).toMatchObject({
      problems: [],
      profile: { format: "harmony" },
    });
  });

  test.each([GPT_OSS, QWEN])("a grammar is accepted for %s but not enforced", async (model) => {
    const origin = await originWith((ask) => grammarOf(ask) && { text: '{"proof":"hi"}', content: '{"proof":"hi"}' });
    expect(await diagnose(origin.named, ["--model", model])).toMatch(/^warn grammar: .*not enforced/);
  });

  test("a grammar is refused", async () => {
    const origin = await originWith((ask) => grammarOf(ask) && refusal(400, "No backend."));
    expect(await diagnose(origin.named)).toMatch(/^warn grammar: .*No backend/);
  });
});

describe("the comparison", () => {
  test("does not count a refusal for lack of a flag as a win", async () => {
    const origin = await originWith(
      ({ body }) => body.tools && body.tool_choice !== "none" && refusal(400, NEEDS_FLAGS),
    );
    const { code, problems, comparison, verdict } = await doctor(origin.named);
    expect({ code, verdict }).toMatchObject({ code: 0, verdict: { wellFormed: { count: TASKS.length } } });
    expect(problems).toMatchObject([{ check: "tools", detail: expect.stringContaining("--tool-call-parser") }]);
    expect(comparison).toMatchObject({ leftOut: TASKS.length - 2, tasks: { better: 0 } });
    expect(comparison.arms.proxy.wellFormed.total).toBe(2);
    expect(comparison.cautions).toEqual([expect.stringContaining("lack of a flag")]);
  });

  test("measures the proxy with its raw follow-ups", async () => {
    const thinksOnly = (ask) => (ask.body.messages ? taskOf(ask) && { reasoning: "Hm." } : { text: "Yes." });
    const origin = await originWith(thinksOnly, { ownedBy: "vllm" });
    await doctor(origin.named, ["--model", QWEN]);
    expect(origin.asks.filter(({ prompt }) => prompt.includes("Hm.\n</think>")).length).toBeGreaterThan(10);
  });

  test("shows a gain where the origin leaves calls in the content, and says that its parser is off", async () => {
    const origin = await originWith((ask) => {
      const [call] = ableModel(ask).calls ?? [];
      return call && { content: `<tool_call>{"name":"${call.name}","arguments":${call.arguments}}</tool_call>` };
    });
    const { arms, tasks, cautions } = (await doctor(origin.named, ["--model", QWEN])).comparison;
    expect(arms.origin).toMatchObject({ rightCalls: { count: 0 }, faults: { markup: CALL_TASKS } });
    expect(arms.proxy).toMatchObject({ rightCalls: { count: CALL_TASKS }, repairs: { leaked_call: CALL_TASKS } });
    expect(tasks.pValue).toBeLessThan(0.001);
    expect(cautions).toEqual([expect.stringContaining("tool parser is probably off")]);
  });

  test("shows a loss just as plainly", async () => {
    const origin = await originWith((ask) => !ask.body.messages && taskOf(ask) && { text: "<|return|>" });
    const { code, stdout } = await runCommand(["doctor", "--origin", origin.named, "--runs", "1"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/\nFailed\..*The proxy does harm.*\n$/);
    expect(stdout).toContain("0 tasks went better and 21 worse");
    expect(stdout).toContain("the proxy does harm here");
  });

  test("counts follow-ups", async () => {
    const { arms } = (await doctor((await originWith()).named)).comparison;
    // Under response_format, gpt-oss thinks in one generation and answers in a second.
    expect([arms.origin.followUps, arms.proxy.followUps]).toEqual([0, 1]);
  });

  test("sends the key and headers both ways, and prints neither even when the origin repeats them", async () => {
    const echo = ({ headers }) => refusal(400, `Got ${headers.authorization} and ${headers["x-token"]}\u001b[2J`);
    const origin = await originWith((ask) => taskOf(ask) && echo(ask), { apiKey: "key-secret" });
    const { printed, comparison } = await doctor(origin.named, ["--header", "X-Token: header-secret"], {
      ORIGIN_API_KEY: "key-secret",
    });
    for (const arm of Object.values(comparison.arms)) {
      expect(Object.keys(arm.errors)).toEqual([expect.stringContaining("Got Bearer [hidden] and [hidden] [2J")]);
    }
    expect(printed).not.toContain("secret");
  });
});
