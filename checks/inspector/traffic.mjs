import assert from "node:assert/strict";
import { MARKUP, MODEL, origin, outcome, PHONE, pageTest, RAW, shoot, textOf, urls } from "./page-test.mjs";
import { KEY, OPERATOR_KEY } from "./start-rig.mjs";

/** Does something that loads the totals, and waits until they are shown. */
async function loaded(page, start = () => page.getByRole("link", { name: "Traffic" }).click()) {
  await Promise.all([page.waitForResponse(/traffic\/totals/), start()]);
  await page.locator('#traffic-report[aria-busy="false"]').waitFor();
}

async function enterKey(page, key) {
  await page.getByLabel("Operator's key").fill(key);
  await loaded(page, () => page.keyboard.press("Enter"));
}

const cellsOf = (page, label) =>
  page.locator(`.model tr:has(th:text-is("${label}"))`).first().locator("td").allTextContents();

for (const colorScheme of ["light", "dark"]) {
  pageTest(
    `the demo fills the page, and says that it is one (${colorScheme})`,
    { url: urls.served, colorScheme },
    async (page) => {
      await loaded(page);
      assert.match(await textOf(page, "#traffic-report .hint"), /^This is a demo/);
      assert.deepEqual(await page.locator(".model").first().locator("thead th").allTextContents(), [
        "Side",
        "Observed",
        "Mended",
      ]);
      const [observed, mended] = await cellsOf(page, "Reached the client broken");
      assert.match(observed, /^[\d.]+% \([\d.]+% to [\d.]+%\)$/);
      assert.ok(Number.parseFloat(observed) > Number.parseFloat(mended));

      // The bars that are drawn stand for as many turns as the table counts.
      const figure = page.locator("figure").first();
      const most = Number(/0 to (\d+)/.exec(await figure.locator("figcaption").textContent())[1]);
      const heights = await figure
        .locator(".result")
        .evaluateAll((parts) => parts.map((part) => part.getBoundingClientRect().height));
      const full = await figure.locator(".bars").evaluate((bars) => bars.clientHeight);
      assert.equal(
        String(Math.round((heights.reduce((a, b) => a + b) / full) * most)),
        (await cellsOf(page, "Turns"))[0],
      );
      await shoot(page, `traffic-${colorScheme}`);

      assert.match(await outcome(page, () => page.getByRole("link", { name: /^req_/ }).first().click()), /failed: /);
    },
  );
}

pageTest("only an operator's key opens the totals and a failed turn's trace", { url: urls.keyed }, async (page) => {
  origin.play = {
    text: `<|channel|>analysis<|message|>${MARKUP}<|end|><|start|>assistant to=functions.nope<|channel|>commentary<|message|>{}<|call|>`,
  };
  const tools = [{ type: "function", function: { name: "f" } }];
  const body = JSON.stringify({ model: MODEL, messages: [{ role: "user", content: MARKUP }], tools });
  const response = await fetch(`${urls.keyed}/v1/chat/completions`, {
    method: "POST",
    headers: { "x-api-key": KEY },
    body,
  });
  const id = response.headers.get("request-id");
  assert.equal((await response.json()).error.code, "broken_turn");

  await loaded(page);
  assert.match(await page.getByRole("alert").textContent(), /needs an operator's key/);
  await enterKey(page, KEY);
  assert.match(await page.getByRole("alert").textContent(), /needs a key from OPERATOR_KEYS/);
  await enterKey(page, ` Bearer ${OPERATOR_KEY} `);
  assert.equal((await textOf(page, "#traffic-report h2")).trim(), MODEL);
  assert.match(await textOf(page, `tr:has-text("${id}")`), /broken_turnfault: /);
  assert.match(await textOf(page, "tr:has(th:text-is('origin-1'))"), /up/);
  assert.equal(await page.locator("#traffic-report .hint").count(), 0);

  assert.match(await outcome(page, () => page.getByRole("link", { name: id }).click()), /failed: broken_turn$/);
  assert.ok((await textOf(page, RAW)).includes(MARKUP));
  await shoot(page, "capture");
  await page.getByLabel("Request id").fill(`"request_id":"${id.toUpperCase()}",`);
  assert.match(await outcome(page), /failed: broken_turn$/);
  await page.getByLabel("Operator's key").fill(KEY);
  assert.equal(await outcome(page), "Failed: permission_denied");
});

pageTest("/traffic leads to the page under a prefix in another Worker", { url: urls.mounted }, async (page) => {
  await loaded(page, () => page.goto(`${urls.mounted}/traffic`));
  await enterKey(page, OPERATOR_KEY);
  assert.match(await textOf(page, "tr:has(th:text-is('origin-1'))"), /up/);
});

pageTest("on a phone only the wide tables scroll sideways", { url: urls.served, ...PHONE }, async (page) => {
  await loaded(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  await shoot(page, "traffic-phone");
});
