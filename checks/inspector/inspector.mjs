import assert from "node:assert/strict";
import {
  MARKUP,
  MODEL,
  origin,
  outcome,
  PHONE,
  pageTest,
  paste,
  QWEN,
  RAW,
  shoot,
  textOf,
  urls,
} from "./page-test.mjs";
import { KEY } from "./start-rig.mjs";

const NEXT = "<|end|><|start|>assistant";

pageTest("every example runs on the demo origin", { url: urls.demo }, async (page) => {
  const titles = (await page.locator("#request-example option").allTextContents()).slice(1);
  const apis = new Set();
  for (const label of titles) {
    await page.locator("#request-example").selectOption({ label });
    const status = await outcome(page);
    assert.match(status, /(stop|tool_calls)$/, label);
    apis.add(status.split(" · ")[0]);
  }
  assert.deepEqual([...apis], ["Chat Completions", "Responses", "Messages"]);
});

for (const colorScheme of ["light", "dark"]) {
  pageTest(
    `a rescue shows its marker and its new ending (${colorScheme})`,
    { url: urls.demo, colorScheme },
    async (page) => {
      const label = await textOf(page, "option:has-text('break their schema')");
      await page.locator("#request-example").selectOption({ label });
      assert.equal(await outcome(page), "Chat Completions · 2 generations · 1 repair · tool_calls");
      assert.match(await textOf(page, RAW), /\{"town":42\}<\|call\|>invalid_arguments$/);
      assert.match(await textOf(page, ".legend dd"), /break the tool's schema/);
      assert.match(
        await textOf(page, "ins"),
        /^<\|channel\|>analysis.*to=functions.get_weather <\|constrain\|>json<\|message\|>$/,
      );
      assert.equal(await textOf(page, ".delivered .call"), 'get_weather {"city":"Oslo"}');
      await shoot(page, colorScheme);
    },
  );
}

pageTest("every example of pasted output runs, and follow-ups show their route", { url: urls.unset }, async (page) => {
  const run = async (label) => {
    await page.locator("#output-example").selectOption({ label });
    return outcome(page);
  };
  await page.getByLabel("Paste model output").check();
  for (const label of (await page.locator("#output-example option").allTextContents()).slice(1)) {
    assert.match(await run(label), /(stop|tool_calls|length|needs a follow-up)$/, label);
  }
  await run(await textOf(page, "option:has-text('raw follow-up')"));
  const headings = await page.locator("h2").allTextContents();
  assert.deepEqual(headings.slice(0, 2), ["Model output chat route", "Follow-up raw route · not run"]);
  assert.match(await textOf(page, "ins"), /^<think>\nI need the weather.*\n<\/think>\n\n$/);
  await shoot(page, "raw-follow-up");

  await run(await textOf(page, "option:has-text('stopped as it is written')"));
  assert.match(await textOf(page, ".problem"), /mode.*"create"/);
  assert.match(await textOf(page, "s"), /Thursday/);
  await shoot(page, "stopped-call");
});

pageTest("a run shows a raw follow-up after the chat route", { url: urls.keyed }, async (page) => {
  origin.play = ({ body }) => (body.messages ? { reasoning: "It will rain." } : { text: "Take a coat." });
  await page.getByLabel("Client key").fill(KEY);
  await page
    .getByLabel("Request body")
    .fill(JSON.stringify({ model: QWEN, messages: [{ role: "user", content: "Coat?" }] }));
  assert.equal(await outcome(page), "Chat Completions · 2 generations · 1 repair · stop");
  assert.match(await textOf(page, "h2:has-text('Generation 1')"), /chat route/);
  assert.match(await textOf(page, "h2:has-text('Generation 2')"), /for the empty_turn rescue · raw route/);
  assert.equal(await textOf(page, "ins"), "<think>\nIt will rain.\n</think>\n\n");
  await shoot(page, "raw-run");
});

pageTest("a run needs a key, which is kept nowhere but in memory", { url: urls.keyed }, async (page) => {
  Object.assign(origin, { asks: 0, play: { text: "<|channel|>final<|message|>Rain.<|return|>" } });
  assert.equal(await outcome(page), "Failed: invalid_api_key");
  assert.match(await page.getByRole("alert").textContent(), /needs a client key/);
  await page.keyboard.type("wrong");
  await outcome(page);
  assert.match(await page.getByRole("alert").textContent(), /not one of this proxy's/);
  assert.equal(origin.asks, 0);

  await page.getByLabel("Client key").fill(` Bearer ${KEY} `);
  assert.match(await outcome(page), /stop$/);
  assert.equal(JSON.parse(await page.getByLabel("Request body").inputValue()).model, MODEL);
  assert.equal(await page.locator("optgroup").count(), 0);
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
  assert.deepEqual(await page.evaluate(() => [sessionStorage.length, location.search + location.hash]), [0, ""]);
  await page.reload();
  assert.equal(await page.getByLabel("Client key").inputValue(), "");
});

pageTest("a paste needs a key too, and takes the same field's", { url: urls.keyed }, async (page) => {
  assert.equal(await paste(page, "Hello."), "Failed: invalid_api_key");
  assert.match(await page.getByRole("alert").textContent(), /needs a client key/);
  await page.keyboard.type(KEY);
  assert.equal(await outcome(page, () => page.keyboard.press("Enter")), "Pasted output · no repairs · stop");

  origin.play = { text: "<|channel|>final<|message|>Rain.<|return|>" };
  await page.getByLabel("Run a request").check();
  assert.match(await outcome(page), /^Chat Completions.*stop$/);
});

pageTest("markup stays text, wherever it comes from", { url: urls.keyed }, async (page) => {
  const assertIsText = async (...selectors) => {
    for (const selector of selectors) assert.ok((await textOf(page, selector)).includes(MARKUP), selector);
    assert.equal(await page.locator("body :is(img, script, b)").count(), 0);
  };
  const header = "<|channel|>commentary to=functions.f <|constrain|>json<|message|>";
  const messages = ["analysis", "commentary"].map((channel) => `<|channel|>${channel}<|message|>${MARKUP}${NEXT}`);
  origin.play = { text: `${messages.join("")}${header}{"a":"${MARKUP}"}<|call|>` };
  const request = { model: MODEL, messages: [{ role: "user", content: MARKUP }], tools: [{ function: { name: "f" } }] };
  await page.getByLabel("Client key").fill(KEY);
  await page.getByLabel("Request body").fill(JSON.stringify(request));
  await outcome(page);
  await assertIsText('[aria-label="Prompt"]', RAW, "dd.reasoning", "dd.answer", "dd.call", "details pre");

  origin.play = { status: 400, body: { error: { message: MARKUP } } };
  assert.match(await outcome(page), /failed: invalid_request$/);
  await assertIsText('[aria-label="Prompt"]', "[role=alert]");
  await shoot(page, "error");

  await paste(page, `<|channel|>analysis<|message|>${MARKUP}<|return|>Then ${MARKUP}`);
  await assertIsText(RAW, "ins", "s");
});

pageTest("Cancel stops the generation, and leaves no earlier trace", { url: urls.keyed }, async (page) => {
  const play = { text: "<|channel|>final<|message|>Rain.<|return|>", fault: { after: 1, kind: "stall" } };
  Object.assign(origin, { play, lastAsk: undefined });
  const originIs = async (state) => {
    for (let tries = 0; tries < 100 && origin.lastAsk?.state !== state; tries++) await page.waitForTimeout(50);
    assert.equal(origin.lastAsk?.state, state);
  };
  await page.getByLabel("Client key").fill(KEY);
  await paste(page, "The run before.");
  await page.getByLabel("Run a request").check();
  await page.getByLabel("Client key").press("Enter");
  await originIs("open");
  await page.getByRole("button", { name: "Cancel" }).click();
  assert.equal(await page.getByRole("status").textContent(), "Cancelled.");
  assert.equal(await textOf(page, "#trace"), "The run was cancelled.");
  await originIs("dropped");
});

pageTest("the Model list sets the top-level model, and no number is rounded", { url: urls.keyed }, async (page) => {
  const large = "12345678901234567891";
  origin.play = { text: `<|channel|>commentary to=functions.f<|message|>{"id":${large}}<|call|>` };
  const rest = `"metadata": {"model": "inner", "n": ${large}}, "max_tokens": 99, "tools": [{"name": "f", "input_schema": {}}], "messages": [{"role": "user", "content": "model"}]`;
  await page.getByLabel("Client key").fill(KEY);
  for (const [body, wanted] of [
    [`{${rest}, "model": "old"}`, `{${rest}, "model": "${MODEL}"}`],
    [`{ ${rest}}`, `{ "model": "${MODEL}", ${rest}}`],
  ]) {
    await page.getByLabel("Request body").fill(body);
    await page.locator("#model").selectOption(MODEL);
    assert.equal(await page.getByLabel("Request body").inputValue(), wanted);
  }
  assert.match(await outcome(page), /^Messages.*tool_calls$/);
  assert.match(await textOf(page, "details pre"), new RegExp(`\n +"id": ${large}\n`));
});

pageTest("a paste replaces the selected example, though the models came between", { url: urls.keyed }, async (page) => {
  const body = page.getByLabel("Request body");
  const asked = new Promise((resolve) => page.route("**/v1/models", resolve));
  await page.getByLabel("Client key").fill(KEY);
  await body.selectText();
  await (await asked).continue();
  await page.locator("#model option", { hasText: MODEL }).waitFor({ state: "attached" });
  await page.keyboard.insertText("{}");
  assert.equal(await body.inputValue(), "{}");
});

pageTest("moving through the examples loses nothing that was typed", { url: urls.demo }, async (page) => {
  for (const [mode, list, field] of [
    ["Run a request", "#request-example", "#request"],
    ["Paste model output", "#output-example", "#output"],
  ]) {
    const move = (key) =>
      page
        .locator(list)
        .press(key)
        .then(() => page.locator(field).inputValue());
    await page.getByLabel(mode).check();
    await page.locator(field).fill("Mine");
    assert.notEqual(await move("ArrowDown"), "Mine");
    await page.locator(field).press("End");
    await page.keyboard.type("Edited");
    assert.equal(await move("ArrowUp"), "Mine");
    assert.match(await move("ArrowDown"), /Edited/);
  }
});

pageTest("clearing or replacing an example keeps the user's own text", { url: urls.demo }, async (page) => {
  for (const [mode, list, field] of [
    ["Run a request", "#request-example", "#request"],
    ["Paste model output", "#output-example", "#output"],
  ]) {
    const show = async (index) => {
      await page.locator(list).selectOption({ index });
      return page.locator(field).inputValue();
    };
    await page.getByLabel(mode).check();
    await page.locator(field).fill("Mine");
    const example = await show(1);
    await page.locator(field).clear();
    assert.deepEqual([await show(0), await show(1)], ["Mine", example]);
    await page.locator(field).fill("Another");
    assert.deepEqual([await show(0), await show(1)], ["Mine", "Another"]);
    await page.locator(field).clear();
    assert.deepEqual([await show(0), await show(1)], ["Mine", example]);
  }
});

pageTest("an example's settings do not outlast its text", { url: urls.unset }, async (page) => {
  const settings = () => Promise.all(["#tools", "#tool-choice"].map((id) => page.locator(id).inputValue()));
  const label = await textOf(page, "option:has-text('call is required')");
  await page.getByLabel("Paste model output").check();
  await page.locator("#output-example").selectOption({ label });
  assert.deepEqual(await settings(), ["get_weather", "required"]);
  assert.equal(await paste(page, "Hello."), "Pasted output · no repairs · stop");
  assert.deepEqual(await settings(), ["", ""]);

  await page.locator("#output-example").selectOption({ label });
  await page.locator("#tools").fill("mine");
  await paste(page, "Hello.");
  assert.deepEqual(await settings(), ["mine", ""]);
});

pageTest("the reading is shown and can be switched, and a bad paste gets a hint", { url: urls.unset }, async (page) => {
  const typed = String.raw`<|channel|>commentary to=functions.f <|constrain|>json<|message|>{\n  "city": "Oslo"\n}<|call|>`;
  assert.equal(await paste(page, typed), "Pasted output · no repairs · tool_calls");
  assert.equal(await textOf(page, ".reading strong"), "Text with escapes");
  await shoot(page, "reading");
  await outcome(page, () => page.getByRole("button", { name: "Plain text" }).click());
  assert.equal(await textOf(page, ".reading strong"), "Plain text");
  assert.ok((await textOf(page, RAW)).startsWith(typed));

  // The switch was for that text alone.
  await paste(page, JSON.stringify("analysisA greeting.assistantfinalHello."));
  assert.equal(await textOf(page, ".reading strong"), "JSON or Python string");
  assert.match(await textOf(page, ".hint"), /lost its control tokens/);
  await shoot(page, "hint");
});

pageTest("a doubtful reading says so, and a log's wrappings are not blamed", { url: urls.unset }, async (page) => {
  await paste(page, String.raw`line one\nline two`);
  assert.equal(await textOf(page, "dd.answer"), "line one\nline two");
  assert.match(await textOf(page, ".hint"), /doubtful/);
  await shoot(page, "doubt");
  await outcome(page, () => page.getByRole("button", { name: "Plain text" }).click());
  assert.equal(await textOf(page, "dd.answer"), String.raw`line one\nline two`);
  assert.equal(await page.locator(".hint").count(), 0);

  const output = "<|channel|>final<|message|>Rain.<|return|>";
  for (const [text, reading] of [
    [`2026-12-26 09:00:01,123 INFO app: output: ${output}`, "Text after a log's prefix"],
    [`['${output}']`, "List of strings"],
    [`I got this:\n\`\`\`\n${output}\n\`\`\`\nWhy?`, "Code fence"],
  ]) {
    assert.equal(await paste(page, text), "Pasted output · no repairs · stop");
    assert.equal(await textOf(page, ".reading strong"), reading);
  }
});

pageTest("with no keys and no origin, pasting works and a run says what to set", { url: urls.unset }, async (page) => {
  assert.equal(await outcome(page), "Failed: misconfigured");
  assert.match(await page.getByRole("alert").textContent(), /API_KEYS/);
  const text = "<|channel|>final<|message|>It is\u200b\u200b\u200b wet.\u202e\nStay in.<|return|>";
  assert.equal(await paste(page, JSON.stringify(text)), "Pasted output · 1 repair · stop");
  assert.deepEqual(await page.locator(".invisible").allTextContents(), ["U+200B×3", "U+202E"]);
  assert.deepEqual(await page.locator(".token").allTextContents(), ["<|channel|>", "<|message|>", "<|return|>"]);
  assert.match(await paste(page, "<|channel|>analysis<|message|>Hm.<|return|>"), /needs a follow-up$/);
  assert.match(await textOf(page, "#trace"), /the empty_turn rescue would ask/);
  await page.locator("#output-example").selectOption({ index: 1 });
  await outcome(page);
  await shoot(page, "paste");
});

pageTest(
  "the keyboard alone does everything, and each stop has a name and an outline",
  { url: urls.demo },
  async (page) => {
    const tabTo = async (selector, key = "Tab") => {
      for (let stops = 0; stops < 20; stops++) {
        await page.keyboard.press(key);
        const stop = await page.locator(":focus").evaluate((focused, wanted) => {
          const name = focused.ariaLabel ?? (focused.labels?.[0] ?? focused).textContent;
          return { name, outline: getComputedStyle(focused).outlineStyle, isWanted: focused.matches(wanted) };
        }, selector);
        assert.ok(stop.name.trim());
        assert.equal(stop.outline, "solid", stop.name);
        if (stop.isWanted) return;
      }
      assert.fail(`The keyboard never reached ${selector}.`);
    };
    await tabTo("#request-example");
    await page.keyboard.type("Resp");
    await tabTo("[type=submit]");
    assert.match(await outcome(page, () => page.keyboard.press("Enter")), /^Responses/);
    await tabTo("summary");
    await page.keyboard.press("Enter");
    assert.ok(await page.locator("details pre").isVisible());
    await tabTo("[name=mode]", "Shift+Tab");
    await page.keyboard.press("ArrowRight");
    await tabTo("#output");
    await page.keyboard.type("<think>Hm.</think>Rain.");
    assert.equal(await outcome(page, () => page.keyboard.press("Control+Enter")), "Pasted output · 1 repair · stop");
    await tabTo(RAW);
  },
);

pageTest("a phone never scrolls sideways, and is taken to the trace", { url: urls.demo, ...PHONE }, async (page) => {
  const assertFits = async () => {
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll("html, pre, dl")].filter((box) => box.scrollWidth > Math.min(box.clientWidth, 360)),
    );
    assert.equal(overflowing.length, 0);
  };
  await assertFits();
  await page
    .locator("#request-example")
    .selectOption({ label: await textOf(page, "option:has-text('thinks and stops')") });
  await outcome(page);
  await assertFits();
  assert.ok((await page.getByRole("status").boundingBox()).y < PHONE.viewport.height / 2);
  await shoot(page, "phone");
  await paste(
    page,
    `<|channel|>analysis <|constrain|>functions.${"w".repeat(150)}<|message|>{"a":"${"x".repeat(300)}"}`,
  );
  await assertFits();
  await shoot(page, "phone-paste");
});

pageTest("the page works under a prefix in another Worker", { url: urls.mounted }, async (page) => {
  assert.match(await outcome(page), /tool_calls$/);
  assert.match(await paste(page, "Hello."), /stop$/);
});
