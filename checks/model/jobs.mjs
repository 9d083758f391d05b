// Jobs of several steps, whose tools really run on a small world in memory. A job is judged by what it leaves there.
import { ask, tools } from "./doctor.mjs";

const { READ, WRITE } = tools;

/** Each file names the next, so the steps cannot be taken together. Results say what they are of, as a real tool's do. */
function fileJob({ id, prompt, files, isDone, fields }) {
  function start() {
    const disk = new Map(Object.entries(files));
    function runTool(name, { path, text }) {
      const file = String(path).replace(/^\.?\//, "");
      if (name === WRITE.function.name) {
        disk.set(file, String(text));
        return { written: file };
      }
      if (name !== READ.function.name) return { error: `There is no tool named ${name}.` };
      return disk.has(file) ? { file, text: disk.get(file) } : { error: `${file} does not exist.` };
    }
    return { runTool, isDone: () => isDone(disk) };
  }
  return { id, request: ask(prompt, [READ, WRITE], fields), start };
}

export const PORT_JOB = fileJob({
  id: "job-port",
  prompt:
    "Find the port of our database, and write just that number to port.txt. Start by reading README.txt. " +
    "Call one tool at a time, and tell me when the file is written.",
  files: {
    "README.txt": "The settings are in app.conf.",
    "app.conf": "name = shop\ndatabase settings: see db-7.conf",
    "db-7.conf": "host = db7\nport = 6543",
  },
  isDone: (disk) => disk.get("port.txt")?.trim() === "6543",
});

export const OWNER_JOB = fileJob({
  id: "job-owner",
  prompt:
    "Read alert.txt and follow its leads until you know who is on call. Write just that person's name to page.txt. " +
    "Call one tool at a time, and tell me when the file is written.",
  files: {
    "alert.txt": "Checkout is down. Its team is named in checkout-service.txt.",
    "checkout-service.txt": "Team: payments. The rota is in rota-12.txt.",
    "rota-12.txt": "On call this week: Ines",
  },
  isDone: (disk) => disk.get("page.txt")?.trim() === "Ines",
});

/** In the jobs above, the model thinks and then makes up what a file holds, without waiting to read it. */
const STEP_BY_STEP = { chat_template_kwargs: { enable_thinking: false }, parallel_tool_calls: false };

/** Jobs of two or three calls, which a small model can finish. */
export const SHORT_JOBS = [
  {
    id: "short-job-copy",
    prompt: "Read code.txt. When you have its text, write that text to backup.txt.",
    files: { "code.txt": "plum-4817" },
    isDone: (disk) => disk.get("backup.txt")?.trim() === "plum-4817",
  },
  {
    id: "short-job-edit",
    prompt: "Read app.ini. Then write it back with debug set to false, and the rest unchanged.",
    files: { "app.ini": "debug = true\nworkers = 12" },
    isDone: (disk) => disk.get("app.ini")?.trim() === "debug = false\nworkers = 12",
  },
  {
    id: "short-job-pointer",
    prompt:
      "Read latest.txt, which names another file. Read that file. Then write the version that it holds to version.txt.",
    files: { "latest.txt": "release-9.txt", "release-9.txt": "4.12.7" },
    isDone: (disk) => disk.get("version.txt")?.trim() === "4.12.7",
  },
  {
    id: "short-job-sum",
    prompt: "Read a.txt, then read b.txt. Each holds a number. Then write their sum to sum.txt.",
    files: { "a.txt": "31", "b.txt": "46" },
    isDone: (disk) => disk.get("sum.txt")?.trim() === "77",
  },
].map((job) => fileJob({ ...job, fields: STEP_BY_STEP }));
