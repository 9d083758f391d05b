import { expect, test } from "vitest";
import { readTargets } from "../../../src/cli/doctor/targets.ts";

const [A, B, C] = ["a", "b", "c"].map((name) => `https://${name}.example.com`);
const SETTINGS = {
  ORIGIN_API_KEY: "shared",
  ORIGINS: JSON.stringify([
    { url: A, apiKey: "own", headers: { "X-Access": "token" }, models: ["m"] },
    B,
    { url: C, apiKey: "" },
    { binding: "GPU_4", apiKey: "bound" },
  ]),
};

test("each entry of ORIGINS keeps its own key, or its lack of one, and a binding is left out", () => {
  expect(readTargets({}, SETTINGS)).toEqual({
    targets: [
      { url: A, headers: { authorization: "Bearer own", "x-access": "token" }, models: ["m"] },
      { url: B, headers: { authorization: "Bearer shared" } },
      { url: C, headers: {} },
    ],
    bindings: ["GPU_4"],
  });
});

test("--origin takes the place of ORIGINS, repeated or as a list, and names a server once", () => {
  const { targets, bindings } = readTargets({ origin: [`${B}, localhost`, `${B}/v1`] }, SETTINGS);
  const headers = { authorization: "Bearer shared" };
  expect(targets).toEqual([
    { url: B, headers },
    { url: "http://localhost", headers },
  ]);
  expect(bindings).toEqual([]);
});

test("an entry's models hold unless both the server and the model are named", () => {
  const modelsWith = (flags) => readTargets(flags, SETTINGS).targets[0].models;
  expect([{ origin: [A] }, { model: "new" }, { origin: [A], model: "new" }].map(modelsWith)).toEqual([
    ["m"],
    ["m"],
    undefined,
  ]);
});

test("bindings alone leave nothing to check", () => {
  expect(() => readTargets({}, { ORIGINS: '{"binding":"GPU"}' })).toThrow("only bindings");
});
