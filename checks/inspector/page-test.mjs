// The rig that the page's tests share, and their ways to use the page.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { CACHE, startRig } from "./start-rig.mjs";

export const MODEL = "acme/gpt-oss-<b>20b</b>";
export const QWEN = "Qwen/Qwen3-0.6B";
export const MARKUP = "<img src=/planted onerror=alert(1)><script>alert(2)</script><b>bold</b>&amp;</pre>";
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
export const RAW = '[aria-label="Raw text"]';

export const origin = { asks: 0, play: {} };
const script = (ask) => {
  origin.asks++;
  origin.lastAsk = ask;
  return typeof origin.play === "function" ? origin.play(ask) : origin.play;
};
const models = [MODEL, QWEN].map((id) => ({ id, max_model_len: 131072 }));
const { browser, urls, close } = await startRig({ script, models });
after(close);

export { urls };

/** A test with a page of its own. It also fails on a script error, a dialog, a policy violation or a stray request. */
export function pageTest(title, { url, ...options }, use) {
  test(title, async (t) => {
    const context = await browser.newContext({ viewport: { width: 1180, height: 800 }, ...options });
    t.after(() => context.close());
    const page = await context.newPage();
    const problems = [];
    const own = ["", "/", "/v1/models"].map((path) => url + path);
    context.on("request", (request) => {
      const asked = request.url();
      if (!own.includes(asked) && !["inspector/", "traffic"].some((path) => asked.startsWith(`${url}/${path}`)))
        problems.push(`a request to ${asked}`);
    });
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("dialog", (dialog) => problems.push("a dialog") && dialog.dismiss());
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && problems.push(line.text()));
    // On a busy machine the network can be idle before the page has set itself up, which ends with the list of models.
    const listed = page.waitForEvent("requestfinished", (request) => request.url().endsWith("/v1/models"));
    await Promise.all([listed, page.goto(url, { waitUntil: "networkidle" })]);
    await page.evaluate(() => new Promise((resolve) => requestIdleCallback(() => resolve())));
    await use(page);
    assert.deepEqual(problems, []);
  });
}

/** Does something that starts a run, and gives the live region's text once that has ended. */
export async function outcome(page, start = () => page.locator("[type=submit]:visible").click()) {
  await Promise.all([page.waitForResponse(/inspector\/(run|replay)|captures/), start()]);
  await page.locator('#trace[aria-busy="false"]').waitFor();
  return page.getByRole("status").textContent();
}

export async function paste(page, text) {
  await page.getByLabel("Paste model output").check();
  await page.locator("#output").fill(text);
  return outcome(page);
}

export const textOf = (page, selector) => page.locator(selector).first().textContent();
export const shoot = (page, name) => page.screenshot({ path: join(CACHE, `${name}.png`), fullPage: true });
