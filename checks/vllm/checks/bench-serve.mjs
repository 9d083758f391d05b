// vLLM's own load generator, pointed at the proxy.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { CHECKPOINTS, HERE, install } from "../install.mjs";
import { same } from "../judge.mjs";
import { MODEL, VLLM_ENV } from "../start-vllm.mjs";

const PROMPTS = 4;
const OUTPUT_TOKENS = 64;

async function benchServe(rig) {
  // With `ignore_eos` a model writes on past the end of its turn.
  const turn = rig.writer.write({ reasoning: "Noise.", content: "I cannot read that." });
  rig.model.play(() => ({ text: `${turn}<|start|>assistant`.repeat(10), secondsPerToken: 0.002 }));
  const flags = [
    ["--backend", "openai-chat", "--endpoint", "/v1/chat/completions", "--base-url", rig.proxy.url, "--ignore-eos"],
    ["--model", MODEL, "--tokenizer", join(CHECKPOINTS, "gpt-oss-20b"), "--dataset-name", "random"],
    ["--num-prompts", PROMPTS, "--random-input-len", 32, "--random-output-len", OUTPUT_TOKENS],
  ].flat();
  const command = [join(HERE, "bench_serve.py"), ...flags.map(String)];
  const { stdout } = await promisify(execFile)(await install(rig.version), command, {
    env: { ...process.env, ...VLLM_ENV },
  });
  const figure = (label) => Number(stdout.match(new RegExp(`${label}: +(\\d+)`))?.[1]);
  same("successful requests", figure("Successful requests"), PROMPTS);
  same("generated tokens", figure("Total generated tokens"), PROMPTS * OUTPUT_TOKENS);
}

export const loadGenerator = () => [["vllm bench serve --ignore-eos", benchServe]];
