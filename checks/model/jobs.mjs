// Jobs of several steps, whose tools really run on a small world in memory. A job is judged by what it leaves there.
import { ask, tools } from "./doctor.mjs";

const { READ, WRITE } = tools;

/** Each file names the next, so the steps cannot be taken together. Results say what they are of, as a real tool's do. */
function fileJob({ id, prompt, files, isDone }) {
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
  return { id, request: ask(prompt, [READ, WRITE]), start };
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
