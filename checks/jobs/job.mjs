// The job: a small project, three questions about it, and what the model does for each.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Each question is about one package, and the first module of that package is the one to change. */
const PACKAGES = {
  orders: ["basket", "discount", "invoice", "refund", "tax"],
  stock: ["shelf", "supplier", "batch", "reorder", "audit"],
  shipping: ["parcel", "carrier", "label", "customs", "route"],
};
const FIELDS = ["count", "weight", "price", "age", "width", "height", "depth", "rank"];

const sourceOf = (module) =>
  FIELDS.map(
    (field, index) =>
      `export function check_${field}(${module}) {\n  if (${module}.${field} > ${index + 10}) throw new RangeError("${field}");\n  return ${module};\n}\n`,
  ).join("\n");

/** Words by which a step's thought is found in a prompt. */
const markOf = (step) => `This is my thought number ${step + 1}, and no other.`;

const thoughtOf = (step, plan) =>
  `${markOf(step)} Let me look at where things stand before I go on. The user wants the limit on the count raised, and ` +
  "I should not change a module until I know who else depends on that number. Each module that I have seen checks its " +
  "fields one at a time and throws a RangeError, so a caller may well rely on the old limit without saying so. It would " +
  "be quicker to replace the number everywhere, but the other limits only happen to look alike, and that would change " +
  `more than was asked. I will keep the change small and check it afterwards. So the next thing to do is to ${plan}.`;

/** The steps for one package, each as `[plan, ...calls]`. */
function stepsFor(name, project, { read, edit, write, run }, reminds) {
  const [first, ...others] = PACKAGES[name].map((module) => join(project, name, `${module}.js`));
  const stamp = reminds ? `echo '// Linted for ${name}.' >> ${name}/${PACKAGES[name][0]}.js` : `wc -l ${name}/*.js`;
  return [
    ["list the package", run(`ls ${name}`)],
    ["read the module", read(first)],
    ["read its neighbour", read(others[0])],
    ["read two more at once", read(others[1]), read(others[2])],
    ["make the change", edit(first, "count > 10", "count > 99")],
    ["run the linter", run(stamp)],
    ["read the last module", read(others[3])],
    ["write the change down", write(join(project, `${name}.md`), `The limit in ${name} is now 99.\n`)],
  ];
}

/**
 * Writes the project, and gives its `questions`, their `answers`, and the model's `turns`. With `reminds`, each question
 * gives Claude Code two causes for a reminder: a folder has a CLAUDE.md, and a command changes the edited file.
 */
export function prepareJob(project, client, { reminds }) {
  const names = Object.keys(PACKAGES);
  for (const name of names) {
    const files = PACKAGES[name].map((module) => [`${module}.js`, sourceOf(module)]);
    if (reminds) files.push(["CLAUDE.md", `Keep the exports of ${name} as they are.\n`]);
    for (const [file, content] of files) {
      const path = join(project, name, file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
  }
  const answers = names.map((name) => `The limit in ${name} is raised.`);
  const turns = names
    .flatMap((name, question) => [
      ...stepsFor(name, project, client.tools, reminds).map(([plan, ...tool_calls]) => ({
        question,
        plan,
        tool_calls,
      })),
      { question, plan: "tell the user", content: answers[question] },
    ])
    .map(({ plan, ...turn }, step) => ({ ...turn, mark: markOf(step), reasoning: thoughtOf(step, plan) }));
  const caused = names.flatMap((name) => [`Keep the exports of ${name}`, `${PACKAGES[name][0]}.js changed on disk`]);
  return {
    questions: names.map((name) => `Raise the limit on the count in ${name} to 99.`),
    answers,
    turns,
    reminders: [...client.reminders, ...(reminds ? caused : [])],
    assertDone() {
      for (const name of names) {
        assert.match(readFileSync(join(project, name, `${PACKAGES[name][0]}.js`), "utf8"), /count > 99/);
        assert.match(readFileSync(join(project, `${name}.md`), "utf8"), /is now 99/);
      }
    },
  };
}
