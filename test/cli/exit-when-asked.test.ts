import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { emptyFolder, startServe } from "./command.ts";

function expectClosed(url) {
  return expect.poll(() => fetch(`${url}/healthz`).catch(() => "closed"), { timeout: 20_000 }).toBe("closed");
}

test.each(["SIGINT", "SIGTERM"])("%s ends serve cleanly, and workerd with it", async (signal) => {
  const { url, stop } = await startServe();
  expect(await stop(signal)).toMatchObject({ code: 0, stderr: "" });
  await expectClosed(url);
});

test("a signal to `npm start` alone ends the server too", async () => {
  const npm = spawn("npm", ["start", "--", "--port", "0", "--data-dir", emptyFolder()]);
  const url = await new Promise((resolve) => {
    createInterface(npm.stdout).on("line", (line) => line.includes("is ready at") && resolve(line.split(" ").at(-1)));
  });
  expect((await fetch(`${url}/healthz`)).ok).toBe(true);
  npm.kill("SIGTERM");
  await expectClosed(url);
});
