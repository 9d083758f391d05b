// The whole command, as a gate for an upgrade. verdict.test.ts has the rules one by one.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GPT_OSS, QWEN } from "../../support/edge.ts";
import { emptyFolder, runCommand } from "../command.ts";
import { taskOf } from "./able-model.ts";
import { runOf } from "./made-up-run.ts";
import { originWith } from "./origin-with.ts";

const doctor = (flags, options) => runCommand(["doctor", ...flags], options);
const lastLine = (text) => text.trimEnd().split("\n").at(-1);
const serving = (id) => ({ models: [{ id, max_model_len: 32_768 }] });

test("1 well-formed turn of 21 fails, and the follow-ups of the turns that ended in an error are counted", async () => {
  const isSilent = (ask) => taskOf(ask) && taskOf(ask).id !== "enum";
  const origin = await originWith((ask) => isSilent(ask) && { text: "<|return|>", content: "" });
  const { code, stdout, stderr } = await doctor(["--origin", origin.named, "--runs", "1", "--json"]);
  const { verdict, comparison, trials } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(verdict).toMatchObject({ status: "fail", reasons: [expect.stringMatching(/^1 of 21 turns.*under 90%/)] });
  expect(lastLine(stderr)).toBe(`Failed. ${verdict.reasons[0]}`);

  const generations = origin.asks.filter((ask) => !ask.body.messages && taskOf(ask)).length;
  expect(trials.filter(({ proxy }) => proxy.error).length).toBeGreaterThan(15);
  expect(generations).toBeGreaterThan(40);
  expect(comparison.arms.proxy.followUps).toBe(generations - 21);
  expect(comparison.arms.proxy.repairs.empty_turn).toBeGreaterThan(15);
});

test("a saved run holds no key, and an upgrade that loses one task fails against it and leaves it be", async () => {
  let isUpgraded = false;
  function defect(ask) {
    const id = taskOf(ask)?.id;
    if (id === "no-call-needed") return { content: `Paris, ${ask.headers.authorization} ${ask.headers["x-token"]}.` };
    return isUpgraded && id === "enum" && { content: "It is cold." };
  }
  const origin = await originWith(defect, { apiKey: "key-secret" });
  const cwd = emptyFolder();
  const flags = ["--origin", origin.named, "--model", QWEN, "--runs", "1", "--save", "run.json"];
  flags.push("--api-key", "key-secret", "--header", "X-Token: header-secret", "--header", "X-Team: enum");
  const before = await doctor([...flags, "--json"], { cwd });
  const saved = readFileSync(join(cwd, "run.json"), "utf8");
  expect(before).toMatchObject({ code: 0, stdout: saved });
  expect(saved).toContain("Paris, Bearer [hidden] [hidden].");
  expect(saved).not.toContain("secret");

  isUpgraded = true;
  const { code, stdout } = await doctor([...flags, "--compare", "./run.json"], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/worse: enum.*1\/1.*0\/1/);
  expect(lastLine(stdout)).toBe("Failed. Always right in the saved run, and never now: enum.");
  expect(readFileSync(join(cwd, "run.json"), "utf8")).toBe(saved);
});

test.each([
  ["--compare", "Cannot read the saved run"],
  ["--save", "Cannot save the run"],
])("%s with a wrong path is refused before any request", async (flag, expected) => {
  let requests = 0;
  const origin = await originWith(undefined, { intercept: () => void requests++ });
  const { code, stderr } = await doctor(["--origin", origin.named, flag, "none/run.json"]);
  expect({ code, requests }).toEqual({ code: 2, requests: 0 });
  expect(stderr).toContain(expected);
});

test("each server in ORIGINS is checked with its own key, and one that fails fails the run", async () => {
  const [good, bad] = [await originWith(undefined, { apiKey: "one" }), await originWith(undefined, { apiKey: "two" })];
  const entries = [
    { url: bad.named, apiKey: "one" },
    { binding: "GPU" },
    { url: good.named, apiKey: "one", models: QWEN },
  ];
  const { code, stdout, stderr } = await doctor(["--runs", "0", "--json"], {
    env: { ORIGINS: JSON.stringify(entries) },
  });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { origin: bad.named, verdict: { status: "fail" } },
    { origin: good.named, model: { id: QWEN }, profile: { format: "hermes" }, verdict: { status: "pass" } },
  ]);
  expect(stderr).toContain("Skipping the binding GPU");
  expect(lastLine(stderr)).toBe(`Failed at 1 of 2 origins checked. ${bad.named}: The key check failed.`);
});

test("origins that do not serve --model are skipped, unless none does or they used to", async () => {
  const origins = [await originWith(undefined, serving(GPT_OSS)), await originWith(undefined, serving(QWEN))];
  const flags = [...origins.flatMap(({ named }) => ["--origin", named]), "--runs", "0", "--model"];
  const one = await doctor([...flags, QWEN]);
  expect([one.code, lastLine(one.stdout)]).toEqual([0, "Passed at 1 of 1 origin checked."]);
  expect(one.stdout).toContain(`Checking ${origins[0].named}\n\nSkipped. It does not serve ${QWEN}.`);

  const none = await doctor([...flags, "other"]);
  expect(none.code).toBe(1);
  expect(lastLine(none.stdout)).toMatch(/^Failed at 2 of 2 origins.*The models check failed/);

  const file = join(emptyFolder(), "run.json");
  writeFileSync(file, JSON.stringify({ ...runOf(""), origin: origins[0].named, model: { id: QWEN } }));
  const lost = await doctor([...flags, QWEN, "--compare", file]);
  expect(lastLine(lost.stdout)).toBe(`Failed at 1 of 2 origins checked. ${origins[0].named}: The models check failed.`);
});
