import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "./usage-error.ts";

/**
 * Takes a directory for this server's records until the process ends. workerd cannot share a database, so a server
 * that finds `root` in use gets a folder in it, named for its port.
 */
export function claimDataDirectory(root: string, port: number): string {
  try {
    if (mkdirSync(root, { recursive: true })) writeFileSync(join(root, ".gitignore"), "*\n");
    const folders = [".", `port-${port}`, `process-${process.pid}`].map((folder) => resolve(root, folder));
    const claimed = folders.find(claim);
    if (!claimed) throw new Error("other servers are using it");
    return claimed;
  } catch (error) {
    const advice = "Choose another place with --data-dir, or set STORAGE=false.";
    throw new UsageError(`Cannot keep records in ${root} (${(error as Error).message}). ${advice}`);
  }
}

function claim(directory: string): boolean {
  const lock = join(directory, "server.pid");
  mkdirSync(directory, { recursive: true });
  if (existsSync(lock) && hasEnded(Number(readFileSync(lock, "utf8")))) rmSync(lock, { force: true });
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  process.once("exit", () => rmSync(lock, { force: true }));
  return true;
}

function hasEnded(pid: number): boolean {
  // In a container, each run has the same process id.
  if (pid === process.pid) return true;
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EPERM";
  }
}
