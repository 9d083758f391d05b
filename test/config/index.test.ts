import { expect, test } from "vitest";
import { readConfig } from "../../src/config/index.ts";

test.each([
  "https://gpu.example.com",
  "https://gpu.example.com/",
  " HTTPS://GPU.example.com/V1/ \n",
  '"https://gpu.example.com/v1"',
  "'https://gpu.example.com/v1/chat/completions'",
  '["https://gpu.example.com"]',
  '[{"url": "https://gpu.example.com/v1", "apiKey": null}]',
  '\'{"url": "https://gpu.example.com"}\'',
  '"[{"url": "https://gpu.example.com"}]"',
  "https://gpu.example.com, https://gpu.example.com/v1,",
  [{ url: "https://gpu.example.com" }],
])("ORIGINS as %j", (ORIGINS) => {
  expect(readConfig({ ORIGINS }).origins.map(({ url }) => url)).toEqual(["https://gpu.example.com"]);
});

test("several origins keep their own keys, headers and paths", () => {
  const ORIGINS = [
    { url: "localhost:8000" },
    { url: "https://b.example/llm/v1", apiKey: "own", headers: { "X-Team": "a" } },
  ];
  expect(readConfig({ ORIGINS, ORIGIN_API_KEY: ' "shared"\r\n' }).origins).toMatchObject([
    { url: "http://localhost:8000", headers: { authorization: "Bearer shared" } },
    { url: "https://b.example/llm", headers: { authorization: "Bearer own", "x-team": "a" } },
  ]);
});

test.each(["k1,k2", "k1 k2", " k1,\r\n k2\n", '"k1", "k2"', '["k1","k2"]', '"k1,k2"', '{"x": "k1", "y": " k2"}'])(
  "API_KEYS as %j",
  (API_KEYS) => {
    expect(readConfig({ API_KEYS }).keys.map(({ key }) => key)).toEqual(["k1", "k2"]);
  },
);

test.each([
  ["True", true],
  [' "TRUE" ', true],
  ["1", true],
  [true, true],
  ["False", false],
  ["", false],
])("ALLOW_ANONYMOUS as %j", (ALLOW_ANONYMOUS, value) => {
  expect(readConfig({ ALLOW_ANONYMOUS }).allowAnonymous).toBe(value);
});

test("RESCUES_OFF forgives case and hyphens, and takes all", () => {
  expect([...readConfig({ RESCUES_OFF: "Empty-Turn, filler" }).rescues.off]).toEqual(["empty_turn", "filler"]);
  expect(readConfig({ RESCUES_OFF: "all" }).rescues.off.has("failover")).toBe(true);
});

test.each([
  [undefined, undefined],
  ["0", undefined],
  ["12", 12],
])("a MAX_REPEATED_TURNS of %j is the limit %j", (MAX_REPEATED_TURNS, limit) => {
  expect(readConfig({ MAX_REPEATED_TURNS }).rescues.repeatedTurns).toBe(limit);
});

test("REPAIRS_OFF adds to the same set, and its all is its own", () => {
  const { off } = readConfig({ RESCUES_OFF: "filler", REPAIRS_OFF: "ALL" }).rescues;
  expect([...off]).toEqual(["filler", "argument_type", "null_argument"]);
});

test.each([
  ["REPAIRS_OFF", "filler"],
  ["RATE_LIMIT_PER_MINUTE", "60/min"],
  ["MEMORY_BUDGET_MIB", "1GB"],
  ["ORIGINS", "gpu.example.com"],
  ["ORIGINS", "ftp://gpu.example.com"],
  ["ORIGINS", "https://user:SECRET@gpu.example.com"],
  ["ORIGINS", '[{"url": "https://a.example", "api_key": "SECRET"}]'],
  ["ORIGINS", "[{url: 'https://a.example', apiKey: 'SECRET'}]"],
  ["ORIGINS", '[{"url": "https://a.example", "apiKey": "SECRET\\nmore"}]'],
  ["API_KEYS", '{"SECRET": true}'],
  ["API_KEYS", '[{"label": "ci", "key": "SECRET"}]'],
  ["API_KEYS", "ci: SECRET"],
  ["API_KEYS", "SECRET # for ci"],
  ["API_KEYS", "API_KEYS = SECRET"],
  ["API_KEYS", "["],
  ["API_KEYS", "alice SECRET-1"],
  ["OPERATOR_KEYS", "alice SECRET-1"],
  ["OPERATOR_KEYS", "OPERATOR_KEYS=SECRET"],
  ["OPERATOR_KEYS", '{"SECRET": true}'],
  ["ALLOW_ANONYMOUS", "maybe"],
  ["MODELS", "gpt-oss"],
  ["MODELS", '{"a": {"route": "hermes"}}'],
  ["RESCUES_OFF", "everything"],
  ["MAX_FOLLOW_UPS", "many"],
  ["MAX_REPEATED_TURNS", "-1"],
  ["STALL_TIMEOUT_SECONDS", "30s"],
  ["STORAGE_TTL_SECONDS", "0"],
  ["CORS_ORIGINS", "app.example.com"],
])("a wrong %s is named, and no secret is shown: %s", (name, value) => {
  expect(() => readConfig({ [name]: value })).toThrow(name);
  expect(() => readConfig({ [name]: value })).not.toThrow("SECRET");
});
