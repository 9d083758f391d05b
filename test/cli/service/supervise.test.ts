import { execFileSync, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { chat } from "../../support/chat.ts";
import { forThisTest, startOrigin } from "../../support/edge.ts";
import { answer } from "../../support/harmony.ts";
import { emptyFolder, startServe } from "../command.ts";

const SLOWLY = { timeout: 60_000 };

function expectClosed(url) {
  const ask = () => fetch(`${url}/healthz`, { signal: AbortSignal.timeout(5000) });
  return expect.poll(() => ask().catch(({ cause }) => cause?.code), SLOWLY).toBe("ECONNREFUSED");
}

function expectEvent(server, event) {
  return expect.poll(() => server.lines().map((line) => line.event), SLOWLY).toContain(event);
}

/** Begins a turn that the origin holds half way, until `release` is called. */
async function heldTurn(server, origin, request, init) {
  let release;
  const until = new Promise((resolve) => (release = resolve));
  origin.play({ text: answer("One two."), hold: { after: "One", until } });
  const reply = chat(server, request, init).catch(() => "cut");
  await expect.poll(() => origin.asks.length, SLOWLY).toBe(1);
  return { reply, release };
}

test("SIGTERM to the group lets a reply finish, takes no new one, and ends the rest with an error at the limit", async () => {
  const origin = await forThisTest(startOrigin());
  const server = await startServe(["--origin", origin.url, "--drain-seconds", "4"], { detached: true });
  const quick = await heldTurn(server, origin, { stream: true });
  const slow = await heldTurn(server, origin, { stream: true });
  const whole = await heldTurn(server, origin, { stream: false });

  process.kill(-server.child.pid, "SIGTERM");
  await expectEvent(server, "draining");
  const statusOf = async (path) => (await fetch(server.url + path)).status;
  await expect.poll(() => statusOf("/readyz"), SLOWLY).toBe(503);
  expect(await statusOf("/healthz")).toBe(200);
  // The answer is read to the end of its connection, which only the server can close.
  const kept = connect(new URL(server.url).port, "127.0.0.1");
  kept.write("POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2\r\n\r\n{}");
  expect(await text(kept)).toMatch(/^HTTP\/1.1 503.*takes no new requests.*\}$/s);
  quick.release();
  expect(await quick.reply).toMatchObject({ content: "One two.", finish: "stop" });
  expect(await slow.reply).toMatchObject({ error: { code: "shutting_down" } });
  expect(await whole.reply).toMatchObject({ status: 503, error: { code: "shutting_down" } });
  expect(await server.ended).toMatchObject({ code: 0, stderr: "" });
});

test.each([[["SIGINT"]], [["SIGTERM", "SIGTERM"]]])("%j ends it without waiting for a reply", async (signals) => {
  const origin = await forThisTest(startOrigin());
  const server = await startServe(["--origin", origin.url, "--drain-seconds", "3600"]);
  const { reply } = await heldTurn(server, origin, { stream: false });
  if (signals.length > 1) {
    server.child.kill(signals[0]);
    await expectEvent(server, "draining");
  }
  expect(await server.stop(signals.at(-1))).toMatchObject({ code: 0, stderr: "" });
  expect(await reply).toBe("cut");
  await expectClosed(server.url);
});

test("SIGHUP takes new keys and origins, cuts no stream, and refuses a file that has lost its keys", async () => {
  const [before, after] = await Promise.all([forThisTest(startOrigin()), forThisTest(startOrigin())]);
  const file = join(emptyFolder(), "settings");
  writeFileSync(file, `ORIGINS=${before.url}\nAPI_KEYS=old-key\n`);
  const server = await startServe(["--settings", file]);
  const withKey = (key) => ({ headers: { "x-api-key": key } });
  const held = await heldTurn(server, before, { stream: true }, withKey("old-key"));

  after.play({ text: answer("From the new origin.") });
  writeFileSync(file, `ORIGINS=${after.url}\nAPI_KEYS=new-key\n`);
  server.child.kill("SIGHUP");
  await expect
    .poll(() => chat(server, {}, withKey("new-key")), SLOWLY)
    .toMatchObject({ content: "From the new origin." });
  expect((await chat(server, {}, withKey("old-key"))).status).toBe(401);
  held.release();
  expect(await held.reply).toMatchObject({ content: "One two.", finish: "stop" });

  writeFileSync(file, `ORIGINS=${after.url}\n`);
  server.child.kill("SIGHUP");
  await expectEvent(server, "reload_refused");
  expect((await chat(server)).status).toBe(401);
  expect((await chat(server, {}, withKey("new-key"))).finish).toBe("stop");
});

test("a connection with no reply to finish does not hold up a drain", async () => {
  const { url, child } = await startServe(["--drain-seconds", "3600"]);
  // workerd alone would wait 30 s for this body, which no route wants, and then answer 404.
  const sender = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  sender.write("POST /nowhere HTTP/1.1\r\nhost: localhost\r\ncontent-length: 100000\r\n\r\n");
  const trickle = setInterval(() => sender.write("x"), 50);
  let heard = "";
  const closed = new Promise((resolve) => sender.on("data", (bytes) => (heard += bytes)).on("close", resolve));
  await (await fetch(`${url}/v1/models`)).text();
  child.kill("SIGTERM");
  await closed.finally(() => clearInterval(trickle));
  expect(heard).toBe("");
  await expect.poll(() => child.exitCode, SLOWLY).toBe(0);
});

test("an upload that has stalled holds up a drain only to its limit", async () => {
  const { url, child } = await startServe(["--drain-seconds", "1"]);
  // workerd alone would wait two minutes for this body.
  const stalled = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  stalled.write("POST /inspector/replay HTTP/1.1\r\nhost: localhost\r\ncontent-length: 10\r\n\r\n");
  await (await fetch(`${url}/v1/models`)).text();
  child.kill("SIGTERM");
  await expect.poll(() => child.exitCode, SLOWLY).toBe(0);
});

test("if workerd dies, serve says so and fails", async () => {
  const { child, ended } = await startServe();
  process.kill(Number(execFileSync("pgrep", ["-P", String(child.pid), "workerd"])), "SIGKILL");
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining("workerd ended unasked") });
});

test.each([1, -1])("if serve is killed, alone or with its group, workerd goes too (%i)", async (sign) => {
  const { url, child } = await startServe([], { detached: true });
  process.kill(sign * child.pid, "SIGKILL");
  await expectClosed(url);
});

async function npmStart(npmFlags, flags = []) {
  const args = ["start", "--ignore-scripts", ...npmFlags, "--", "--port", "0", "--data-dir", emptyFolder(), ...flags];
  const npm = spawn("npm", args, { detached: true });
  const url = await new Promise((resolve) => {
    createInterface(npm.stdout).on("line", (line) => line.includes("is ready at") && resolve(line.split(" ").at(-1)));
  });
  return { npm, url, post: (path, body) => fetch(url + path, { method: "POST", body: JSON.stringify(body) }) };
}

test("a signal to `npm start` alone ends the server too", async () => {
  const { npm, url } = await npmStart([]);
  expect((await fetch(`${url}/healthz`)).ok).toBe(true);
  npm.kill("SIGTERM");
  await expectClosed(url);
});

test("a signal that npm repeats is not taken for a second one", async () => {
  const origin = await forThisTest(startOrigin());
  const server = await npmStart(["--script-shell", "bash"], ["--origin", origin.url, "--drain-seconds", "1"]);
  const { reply } = await heldTurn(server, origin, { stream: false });
  process.kill(-server.npm.pid, "SIGTERM");
  expect(await reply).toMatchObject({ error: { code: "shutting_down" } });
});
