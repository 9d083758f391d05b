// The real clients. Each runs as one process for a whole conversation, and speaks in lines of JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { agentPrograms, piCommand, QUIET_CLAUDE } from "../clients/install.mjs";
import { MODEL } from "../vllm/start-vllm.mjs";

const TIMEOUT_MS = 600_000;
/** Both clients need a key, which neither server checks. */
const KEY = "no-key";

const serving = (model) => (setUp) => setUp.replaceAll(MODEL, model);
const call = (name, input) => ({ name, arguments: input });

/**
 * `command` sets a client up in a sandbox, and gives its program and arguments. `ask` makes the line for a question.
 * `answerIn` gives the text of the event that ends a reply. `tools` make its calls. `reminders` are parts of what it
 * tells the model in any job.
 */
export const CLAUDE_CODE = {
  command(sandbox, url, model) {
    sandbox.setUp("claude-settings.json", ".claude/settings.json", url, serving(model));
    const inLines = ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
    return [agentPrograms().claude, ...inLines, "--permission-mode", "acceptEdits", "--allowedTools=Bash"];
  },
  env: { ...QUIET_CLAUDE, ANTHROPIC_AUTH_TOKEN: KEY },
  ask: (content) => ({ type: "user", message: { role: "user", content } }),
  answerIn: (event) => (event.type === "result" ? String(event.result) : undefined),
  tools: {
    read: (file_path) => call("Read", { file_path }),
    edit: (file_path, old_string, new_string) => call("Edit", { file_path, old_string, new_string }),
    write: (file_path, content) => call("Write", { file_path, content }),
    run: (command) => call("Bash", { command }),
  },
  reminders: ["Primary working directory"],
};

/** The same for pi. */
export const PI = {
  command(sandbox, url, model) {
    sandbox.setUp("pi-models.json", ".pi/agent/models.json", url, serving(model));
    return [...piCommand(), "--mode", "rpc", "--offline", "--model", `harmony-edge/${model}`];
  },
  env: { EDGE_API_KEY: KEY },
  ask: (message) => ({ type: "prompt", message }),
  answerIn(event) {
    if (event.type !== "agent_end") return undefined;
    const { errorMessage, content } = event.messages.at(-1);
    return errorMessage ?? content.map(({ text = "" }) => text).join("");
  },
  tools: {
    read: (path) => call("read", { path }),
    edit: (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] }),
    write: (path, content) => call("write", { path, content }),
    run: (command) => call("bash", { command }),
  },
  reminders: [],
};

/** Puts each question to a client once it has answered the one before. Gives the answers. */
export async function converse(client, sandbox, { url, model, questions }) {
  const [program, ...args] = client.command(sandbox, url, model);
  const child = spawn(program, args, { ...sandbox.options(client.env), timeout: TIMEOUT_MS });
  const closed = once(child, "close");
  let complaints = "";
  child.stderr.on("data", (chunk) => {
    complaints += chunk;
  });
  const answers = [];
  function goOn() {
    if (answers.length < questions.length)
      child.stdin.write(`${JSON.stringify(client.ask(questions[answers.length]))}\n`);
    else child.stdin.end();
  }
  goOn();
  for await (const line of createInterface({ input: child.stdout })) {
    const answer = client.answerIn(JSON.parse(line));
    if (answer === undefined) continue;
    answers.push(answer.trim());
    goOn();
  }
  await closed;
  if (answers.length < questions.length) throw new Error(`The client ended early.\n${complaints.slice(-2000)}`);
  return answers;
}
