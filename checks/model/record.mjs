// Rewrites test/recordings/smollm3 with replies of vLLM from the transcripts of a run of the baseline:
//   npm run check:model -- --replay --proxy cc42559 --reasoning-budget 576
//   node checks/model/record.mjs FOLDER_OF_THAT_RUN
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../vllm/install.mjs";
import { MODEL, VLLM } from "./install.mjs";

const FOLDER = join(ROOT, "test/recordings/smollm3");

const calls = (...list) => ({ tool_calls: list.map(([name, args]) => ({ name, arguments: args })) });

/** `generation` counts from the start of the transcript's first turn. The expected turns are model-labelled. */
const CASES = [
  {
    id: "thinking-in-the-content-before-a-parsed-call",
    transcript: "tool-parser/no-arguments.origin",
    expect: { content: "", reasoning_starts: "Okay", ...calls(["get_time", {}]), finish_reason: "tool_calls" },
  },
  {
    id: "made-up-result-between-two-calls",
    transcript: "both-parsers/job-port.proxy",
    generation: 1,
    expect: calls(["read_file", { path: "README.txt" }], ["write_file", { path: "port.txt", text: "5432" }]),
  },
  {
    id: "call-in-the-content-under-none",
    transcript: "both-parsers/choice-none.origin",
    expect: { error: { status: [502], matches: "broken_turn" } },
  },
];

const [run] = process.argv.slice(2);
mkdirSync(FOLDER, { recursive: true });
const index = CASES.map(({ id, transcript, generation = 0, expect }) => {
  const [turn] = JSON.parse(readFileSync(join(run, `${transcript}.json`), "utf8")).transcript;
  const { path: route, status, reply } = turn.exchanges[generation];
  const { stream, stream_options, thinking_token_budget, ...request } = turn.request;
  writeFileSync(join(FOLDER, `${id}.sse`), reply);
  return JSON.stringify({
    id,
    version: VLLM,
    request,
    models: "models.json",
    route,
    status,
    file: `${id}.sse`,
    expect,
  });
});
writeFileSync(join(FOLDER, "index.json"), `[\n${index.join(",\n")}\n]\n`);
// The server's own list would hold the path of the checkpoint.
writeFileSync(join(FOLDER, "models.json"), JSON.stringify({ data: [{ id: MODEL, owned_by: "vllm" }] }));
