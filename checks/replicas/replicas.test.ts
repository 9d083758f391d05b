// Instances of `serve`, as real processes, that share one real Valkey or Redis.
import { readdirSync } from "node:fs";
import { createClient } from "@redis/client";
import { expect, onTestFinished, test } from "vitest";
import { emptyFolder, startServe } from "../../test/cli/command.ts";
import { ANSWER, ANSWERING, CALLING, SECOND_STEP, THOUGHT } from "../../test/clients/loop.ts";
import { chatStep } from "../../test/memory/probe.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startOrigin } from "../../test/support/edge.ts";
import { answer, call, think } from "../../test/support/harmony.ts";
import { OPERATOR_KEYS, SLOWLY, totalsOf } from "../../test/support/traffic.ts";
import { PASSWORD, startValkey } from "./valkey.ts";

const OTHER_KEY = "other-key";

async function startReplicas(count, originOptions = {}) {
  const [valkey, origin] = await Promise.all([startValkey(), startOrigin(originOptions)].map(forThisTest));
  const env = { ORIGINS: origin.url, STORAGE_URL: valkey.url, API_KEYS: `${KEY},${OTHER_KEY}`, OPERATOR_KEYS };
  const add = (more, cwd = undefined) => startServe([], { env: { ...env, ...more }, cwd });
  const replicas = [];
  while (replicas.length < count) replicas.push(await add());
  return { valkey, origin, replicas, add };
}

/** Takes each replica in turn. As a balancer does, it passes over one that refuses the connection, or says that it drains. */
function roundRobin(replicas) {
  let next = 0;
  async function send(path, init) {
    const headers = { ...init.headers, connection: "close" };
    const response = await fetch(replicas[next++ % replicas.length].url + path, { ...init, headers }).catch((error) => {
      if (error.cause?.code !== "ECONNREFUSED") throw error;
    });
    const isDraining = response?.status === 503 && (await response.clone().text()).includes("shutting_down");
    return response && !isDraining ? response : send(path, init);
  }
  const request = (path, init = {}) => send(path, { headers: { authorization: `Bearer ${KEY}` }, ...init });
  return {
    request,
    post: (path, body, init) => request(path, { method: "POST", body: JSON.stringify(body), ...init }),
  };
}

async function respond(proxy, input, previous, init = undefined) {
  const response = await proxy.post(
    "/v1/responses",
    { model: GPT_OSS, input, previous_response_id: previous?.id },
    init,
  );
  return { ...(await response.json()), httpStatus: response.status };
}

/** A tool loop whose client drops all reasoning, beside a chain of responses. Gives every prompt that the model saw. */
async function runJob(proxy, origin, duringStep = () => {}) {
  const prompts = [];
  const ids = [];
  let response = null;
  for (let step = 0; step < 9; step++) {
    const text = think(`Thought ${step}.`) + call("get_weather", '{"city":"Oslo"}');
    origin.play(async () => ({ text, ...(await duringStep(step)) }), {
      text: think(`Link ${step}.`) + answer(`Answer ${step}.`),
    });
    ids.push((await chatStep({ ...proxy, origin }, ids)).id);
    response = await respond(proxy, `Question ${step}.`, response);
    expect(response).toMatchObject({ status: "completed", store: true });
    prompts.push(...origin.asks.map(({ prompt }) => prompt));
  }
  return prompts;
}

test("three finish a tool loop and a chain exactly as one does, while one is killed and another drains", async () => {
  const { origin, replicas } = await startReplicas(3);
  const env = { ORIGINS: origin.url, API_KEYS: KEY };
  const expected = await runJob(roundRobin([await startServe([], { env })]), origin);
  expect(expected.at(-2)).toMatch(/Thought 0\..*Thought 7\./s);
  expect(expected.at(-1)).toMatch(/Question 0\..*Answer 7\..*Question 8\./s);

  // Each step makes two requests, so step 3 begins on the first replica again.
  const prompts = await runJob(roundRobin(replicas), origin, async (step) => {
    if (step !== 3) return;
    void replicas[0].stop("SIGTERM");
    await replicas[1].stop("SIGKILL");
    await expect.poll(async () => (await fetch(`${replicas[0].url}/readyz`)).status, SLOWLY).toBe(503);
  });
  expect(prompts).toEqual(expected);
  expect((await replicas[0].ended).code).toBe(0);
  // The first replica stored and counted the turn that it drained. The one that was killed may have lost its last half second.
  expect(replicas[0].lines().filter(({ event }) => event === "turn")).toHaveLength(3);
  await expect
    .poll(async () => (await totalsOf(replicas[2])).models[0].mended.turns, SLOWLY)
    .toBeGreaterThanOrEqual(16);
});

test("one replica deletes what another stored, and no key reaches another's records", async () => {
  const { origin, replicas } = await startReplicas(2);
  const proxy = { ...roundRobin(replicas), origin };
  const asOther = { headers: { authorization: `Bearer ${OTHER_KEY}` } };
  origin.play(CALLING, ANSWERING);
  const { id: callId } = await chatStep(proxy, []);
  const first = await respond(proxy, "A secret.");
  const path = `/v1/responses/${first.id}`;

  expect((await chatStep(proxy, [callId], { key: OTHER_KEY })).prompt).not.toContain(THOUGHT);
  for (const method of ["GET", "DELETE"]) expect((await proxy.request(path, { method, ...asOther })).status).toBe(404);
  expect((await respond(proxy, "Go on.", first, asOther)).httpStatus).toBe(400);

  const statuses = [];
  for (const method of ["DELETE", "GET", "GET"]) statuses.push((await proxy.request(path, { method })).status);
  expect(statuses).toEqual([200, 404, 404]);
});

test.each(["stopped", "frozen"])(
  "with the store %s, turns go on as the manual says, and it is used again when it is back",
  async (how) => {
    const { valkey, origin, replicas } = await startReplicas(1);
    const proxy = { ...roundRobin(replicas), origin };
    origin.play(CALLING, ANSWERING);
    const { id: callId } = await chatStep(proxy, []);
    const first = await respond(proxy, "Hello.");

    await (how === "stopped" ? valkey.stop() : valkey.signal("SIGSTOP"));
    const step = await chatStep(proxy, [callId]);
    expect([step.content, step.prompt.includes(THOUGHT)]).toEqual([ANSWER, false]);
    expect(await respond(proxy, "Hello.")).toMatchObject({ status: "completed", store: false });
    expect(await respond(proxy, "Go on.", first)).toMatchObject({
      httpStatus: 503,
      error: { code: "storage_unavailable" },
    });
    expect((await proxy.request("/readyz")).status).toBe(200);
    expect(await totalsOf(replicas[0])).toMatchObject({
      problem: expect.stringContaining("storage"),
      origins: [{ state: "up" }],
    });

    await (how === "stopped" ? valkey.start() : valkey.signal("SIGCONT"));
    await expect.poll(async () => (await respond(proxy, "Go on.", first)).httpStatus, SLOWLY).toBe(200);
    expect((await chatStep(proxy, [callId])).prompt).toContain(SECOND_STEP);
    const { stdout, stderr } = await replicas[0].stop();
    expect(stdout).toMatch(/storage_disconnected.*storage_connected/s);
    expect(stdout + stderr).not.toContain(PASSWORD);
  },
);

test("a replica starts while the store is down, keeps nothing on disk, and connects later", async () => {
  const { valkey, origin, add } = await startReplicas(0);
  await valkey.stop();
  const folder = emptyFolder();
  const proxy = roundRobin([await add({}, folder)]);
  origin.play(ANSWERING);
  expect((await respond(proxy, "Hello.")).store).toBe(false);
  await valkey.start();
  await expect.poll(async () => (await respond(proxy, "Hello.")).store, SLOWLY).toBe(true);
  expect(readdirSync(folder)).toEqual([]);
});

test("a wrong password is named in the log", async () => {
  const { valkey, add } = await startReplicas(0);
  const replica = await add({ STORAGE_URL: valkey.url.replace(PASSWORD, "wrong") });
  expect(replica.lines()).toMatchObject([{ event: "storage_disconnected", detail: "WRONGPASS" }]);
});

test("a second replica uses the profile that the first one stored", async () => {
  const paths = [];
  const intercept = ({ url }) => !paths.push(url);
  const { origin, replicas } = await startReplicas(2, { models: [{ id: QWEN, max_model_len: 9999 }], intercept });
  origin.play({ content: "Yes.", text: "Yes." });
  const counts = [];
  for (const replica of replicas) {
    paths.length = 0;
    await (await roundRobin([replica]).post("/v1/responses", { model: QWEN, input: "Hello." })).text();
    await totalsOf(replica);
    counts.push(paths.filter((path) => /tokenize|render/.test(path)).length);
  }
  expect(counts[0]).toBeGreaterThan(2);
  expect(counts[1]).toBeLessThan(2);
});

test("every key expires, a chain's start no sooner than its end, and a deleted response leaves none", async () => {
  const { valkey, origin, replicas, add } = await startReplicas(1);
  const client = await createClient({ url: valkey.url })
    .on("error", () => {})
    .connect();
  onTestFinished(() => client.destroy());
  origin.play(ANSWERING);
  const proxy = roundRobin(replicas);
  const first = await respond(roundRobin([await add({ STORAGE_TTL_SECONDS: "100" })]), "The opening.");
  const last = await respond(proxy, "The end.", first);
  await totalsOf(replicas[0]);

  for (const key of await client.keys("*")) expect(await client.ttl(key), key).toBeGreaterThan(0);
  const [start] = await client.keys(`*${first.id}/input`);
  expect(await client.ttl(start)).toBeGreaterThan(86_000);
  await proxy.request(`/v1/responses/${last.id}`, { method: "DELETE" });
  expect(await client.keys(`*${last.id}*`)).toEqual([]);
});
