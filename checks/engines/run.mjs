// Gives what the proxy sends to an SGLang origin to SGLang's own request classes. No model and no server of SGLang's runs.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { importSource } from "../../scripts/import-source.mjs";
import { install } from "./install.mjs";
import { sentBodies } from "./sent-bodies.mjs";

const { values } = parseArgs({ options: { version: { type: "string", default: "1.0.1" } } });
const python = install(values.version);

// SGLang takes unknown fields in silence, so a field that it does not declare is a fault too. These show that both count.
const CONTROLS = [
  { path: "/v1/completions", body: { prompt: "a", max_tokens: 0 } },
  { path: "/v1/completions", body: { prompt: "a", guided_json: {} } },
  { path: "/tokenize", body: { messages: [{ role: "user", content: "a" }], guided_json: {} } },
];

const sent = await sentBodies("sglang");
const input = JSON.stringify([...CONTROLS, ...sent].map(({ path, body }) => ({ path, body })));
const validator = fileURLToPath(new URL("validate.py", import.meta.url));
const { card, results } = JSON.parse(execFileSync(python, [validator], { input }));
const faults = results.map(({ refusal, ignored }) => refusal ?? (ignored.length ? `ignores ${ignored}` : undefined));

const { readModelList } = await importSource("src/origin/model-list.ts");
const { engine, models } = readModelList({ data: [card] });
const isListRead = engine.name === "SGLang" && models[0].contextLength === card.max_model_len;
const rows = [
  ["its model list gives its name and context", isListRead ? undefined : JSON.stringify(card)],
  ["a wrong value and a foreign field are caught", CONTROLS.every((_, at) => faults[at]) ? undefined : "one passed"],
  ...sent.map(({ name, path }, at) => [`${name}: ${path}`, faults[CONTROLS.length + at]]),
];
for (const [name, fault] of rows) console.log(fault ? `FAIL  ${name}: ${fault}` : `ok    ${name}`);
const passed = rows.filter(([, fault]) => !fault).length;
console.log(`SGLang ${values.version}: ${passed} of ${rows.length} pass.`);
process.exitCode = passed === rows.length ? 0 : 1;
