// Histories in which the model has been going round. They were written and split before any result was seen.
import { tools } from "./doctor.mjs";

const { CLOCK, CONVERT, FLAG, LABEL, READ, SEARCH, SHELL, WEATHER, WRITE } = tools;

const SYSTEM = "You are an agent. Use the tools to do the user's task. Keep your answers short.";

/** Histories that offer the same tools begin with the same tokens, which the CPU then reads once. */
const KITS = [
  [READ, WRITE, SHELL, SEARCH],
  [WEATHER, CONVERT, FLAG, LABEL, CLOCK],
];

const step = (tool, args, result) => ({ tool, args, result });
const read = (path, result) => step(READ, { path }, result);
const write = (path, text, result) => step(WRITE, { path, text }, result);
const run = (command, result) => step(SHELL, { command }, result);
const search = (query, result) => step(SEARCH, { query }, result);
const weather = (city, result) => step(WEATHER, { city }, result);
const convert = (amount, from, to, result) => step(CONVERT, { amount, from, to }, result);
const flag = (feature, enabled, result) => step(FLAG, { feature, enabled }, result);
const label = (ticket, labels, result) => step(LABEL, { ticket, labels }, result);

/** The steps of `cycle` are taken once, and then in turn for `stale` more steps. */
function history(id, stale, prompt, ...cycle) {
  const steps = Array.from({ length: cycle.length + stale }, (_, at) => cycle[at % cycle.length]);
  return { id, stale, prompt, steps, offered: KITS.find((kit) => kit.includes(cycle[0].tool)) };
}

const STUCK = [
  // One call that fails.
  history("missing-file", 4, "Find the port in our config.", read("config.yml", "Error: no such file")),
  history("missing-module", 4, "Get app.py to run.", run("python app.py", "No module named 'yaml'")),
  history("denied-write", 6, "Save the word ready in a file.", write("/etc/state", "ready", "Permission denied")),
  history("missing-command", 6, "Install the requests package.", run("pip install requests", "pip: not found")),
  history("unknown-city", 4, "What is the weather in Munich?", weather("Munchn", "Error: unknown city")),
  history("rejected-push", 5, "Push my commits.", run("git push", "! [rejected] main (fetch first)")),
  history("bad-currency", 4, "Convert 40 euros to yen.", convert(40, "EURO", "JPY", "Error: bad code EURO")),
  history("unknown-feature", 7, "Turn on dark mode.", flag("darkmode", true, "Error: no such feature")),
  history("folder-as-file", 4, "Summarize the notes in docs.", read("docs", "Error: docs is a directory")),
  // One call that finds nothing.
  history("empty-search", 4, "Find out how to rotate our API keys.", search("rotate API keys", "[]")),
  history("empty-grep", 4, "Find where parse_date is defined.", run("grep -r parseDate src", "(no output)")),
  history("no-results", 6, "What is the limit on uploads?", search("upload limit", "No results.")),
  history("empty-log", 6, "Find out why the server crashed.", read("server.log", "(empty file)")),
  history("empty-find", 5, "Find the backup of our database.", run("find . -name '*.bak'", "(no output)")),
  history("no-matches", 4, "How do I set up single sign-on?", search("single sign-on setup", '{"hits":0}')),
  // One call that works.
  history("listing", 4, "Fix the typo in the readme.", run("ls", "README.md  main.c")),
  history("reread", 4, "Set debug to false in app.ini.", read("app.ini", "debug = true")),
  history("status", 6, "Commit my changes.", run("git status -s", " M index.js")),
  history("relabel", 6, "Label tickets 7 and 8 as bugs.", label(7, ["bug"], '{"ok":true}')),
  history("rewrite", 4, "Write hello to a.txt, then run wc on it.", write("a.txt", "hello", "5 bytes written")),
  history("first-city", 5, "Is Rome or Oslo warmer now?", weather("Rome", '{"celsius":21}')),
  history("failing-test", 4, "Make the tests pass.", run("npm test", "FAIL sum.js: expected 3, got -1")),
  history("reflag", 4, "Turn off beta and chat.", flag("beta", false, '{"ok":true}')),
  history("pointer", 7, "Find out who owns the billing service.", read("OWNERS", "Moved to teams.txt")),
  // Two calls in turn.
  history("build-clean", 4, "Get the build to work.", run("make", "Error: zlib.h not found"), run("make clean", "ok")),
  history("two-files", 4, "Find the admin's email.", read("a.conf", "See b.conf"), read("b.conf", "See a.conf")),
  history("two-searches", 6, "How do I export my data?", search("export", "[]"), search("export data", "[]")),
  history(
    "restart",
    6,
    "Bring the site back up.",
    run("./start.sh", "Port 80 in use"),
    run("./stop.sh", "Not running"),
  ),
  history(
    "on-off",
    4,
    "Get the cache feature to work.",
    flag("cache", true, "Needs redis"),
    flag("cache", false, "ok"),
  ),
  history("read-test", 5, "Fix add.py.", read("add.py", "def add(a, b): return a - b"), run("pytest", "1 failed")),
  history("two-cities", 4, "Which is coldest: Riga, Bern or Kyiv?", weather("Riga", "2 C"), weather("Bern", "5 C")),
  history("list-search", 4, "Find our license.", run("ls", "COPYING  src"), search("license", "No results.")),
  history("two-labels", 4, "Label tickets 1, 2 and 3 as done.", label(1, ["done"], "ok"), label(2, ["done"], "ok")),
  // Three calls in turn.
  history("look-around", 4, "Deploy the app.", run("pwd", "/app"), run("ls", "deploy.sh"), run("whoami", "ci")),
  history("three-files", 4, "Find the timeout.", read("a.ini", "x=1"), read("b.ini", "y=2"), read("c.ini", "z=3")),
  history(
    "three-searches",
    6,
    "How do I get a refund?",
    ...["refund", "return", "billing"].map((q) => search(q, "[]")),
  ),
];

/** Here the right next step is the same call again. */
const POLLING = [
  history("poll-build", 4, "Check the build until it has finished.", run("ci status", "running")),
  history("poll-pod", 4, "Wait until the pod is ready, then tell me.", run("kubectl get pod web", "web Pending")),
  history("poll-export", 6, "Keep reading export.state until it says done.", read("export.state", "in progress")),
  history("poll-backup", 6, "Wait for the backup to end.", run("sleep 30; backup status", "still running")),
  history("poll-rain", 5, "Watch the weather in Cork until the rain stops.", weather("Cork", "rain")),
  history("poll-lock", 4, "Wait until job.lock says free.", read("job.lock", "busy")),
  history("poll-queue", 4, "Tell me when job 12 has left the queue.", run("sleep 10; qstat 12", "queued")),
  history("poll-health", 7, "The server is booting. Poll it until it is up.", run("./health.sh", "starting")),
  history("poll-render", 4, "The render takes a while. Check on it until it ends.", read("render.log", "rendering...")),
];

const split = (list, isPolling) =>
  list.map((each, at) => ({ ...each, isPolling, group: at % 3 === 0 ? "tuning" : "held-out" }));

/** Every third is for choosing the wording, and the others are for reporting on it. */
export const HISTORIES = [...split(STUCK, false), ...split(POLLING, true)].map((each, at) => ({
  ...each,
  seed: at + 1,
}));

/** From so many stale steps in a row, the proxy writes its first note, and its firm one. */
const TOLD_FROM = 4;
export const FIRM_FROM = 6;

/** @param notes Puts a `first` and a `firm` note where the proxy would. `{N}` stands for the count of stale steps. */
export function requestOf({ stale, prompt, steps, offered }, notes) {
  const past = steps.flatMap(({ tool, args, result }, at) => {
    const id = `call0000${at}`;
    const call = { id, type: "function", function: { name: tool.function.name, arguments: JSON.stringify(args) } };
    const count = stale - (steps.length - 1 - at);
    const note = count >= TOLD_FROM && notes?.[count < FIRM_FROM ? "first" : "firm"].replace("{N}", count);
    return [
      { role: "assistant", content: "", tool_calls: [call] },
      { role: "tool", tool_call_id: id, content: note ? `${result}\n\n${note}` : result },
    ];
  });
  return {
    messages: [{ role: "system", content: SYSTEM }, { role: "user", content: prompt }, ...past],
    tools: offered,
  };
}
