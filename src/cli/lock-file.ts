// A process id does not say whether a lock is held. After a crash it may be another program's, and in two containers
// it may be 1 for both. So the holder keeps the file open and keeps touching it.
import { futimes, openSync, readdirSync, readFileSync, rmSync, type Stats, statSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TOUCH_MS = 500;
/** A lock that is watched for this long and never touched was left by a crash. */
const WATCH_MS = 4000;
const LOOK_MS = 100;

/** Takes a lock until the process ends. Gives false if another process holds it. */
export async function takeLock(path: string): Promise<boolean> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && (await isHeld(path, found))) return false;
  if (found) rmSync(path, { force: true });
  let file: number;
  try {
    file = openSync(path, "wx");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  writeSync(file, String(process.pid));
  setInterval(() => futimes(file, new Date(), new Date(), () => {}), TOUCH_MS).unref();
  process.once("exit", () => rmSync(path, { force: true }));
  return true;
}

async function isHeld(path: string, found: Stats): Promise<boolean> {
  if (isOpenInItsProcess(path, found)) return true;
  for (let waited = 0; waited < WATCH_MS; waited += LOOK_MS) {
    await sleep(LOOK_MS);
    const now = statSync(path, { throwIfNoEntry: false });
    if (!now) return false;
    if (now.mtimeMs !== found.mtimeMs) return true;
  }
  return false;
}

/** A holder that is suspended, as by Ctrl-Z, touches nothing. Linux still shows the file among those it has open. */
function isOpenInItsProcess(path: string, { dev, ino }: Stats): boolean {
  try {
    const folder = `/proc/${Number(readFileSync(path, "utf8"))}/fd`;
    const open = readdirSync(folder).map((name) => statSync(`${folder}/${name}`, { throwIfNoEntry: false }));
    return open.some((file) => file?.dev === dev && file.ino === ino);
  } catch {
    return false;
  }
}
