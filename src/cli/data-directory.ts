import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { takeLock } from "./lock-file.ts";
import { UsageError } from "./usage-error.ts";

const STICKY = 0o1000;

/**
 * Takes a directory for this server's records until the process ends. workerd cannot share a database, so a server
 * that finds `root` in use gets a folder in it, named for its port.
 */
export async function claimDataDirectory(root: string, port: number): Promise<string> {
  // workerd inherits this, so no file of records is made readable to others.
  process.umask(0o077);
  try {
    if (mkdirSync(root, { recursive: true })) writeFileSync(join(root, ".gitignore"), "*\n");
    closeToOthers(root);
    for (const folder of [".", `port-${port}`, `process-${process.pid}`]) {
      const directory = resolve(root, folder);
      mkdirSync(directory, { recursive: true });
      if (!(await takeLock(join(directory, "server.pid")))) continue;
      if (folder !== ".") {
        console.error(
          `Another server is using ${root}. This one cannot read those records, and uses ${directory}. To share them, set STORAGE_URL.`,
        );
      }
      return directory;
    }
    throw new Error("other servers are using it");
  } catch (error) {
    const advice = "Choose another place with --data-dir, or set STORAGE=false.";
    throw new UsageError(`Cannot keep records in ${root} (${(error as Error).message}). ${advice}`);
  }
}

/** Leaves alone a folder that is not this user's to close, such as a mounted volume, or that is meant for all, as /tmp is. */
function closeToOthers(directory: string): void {
  const { mode, uid } = statSync(directory);
  if (uid === process.getuid?.() && !(mode & STICKY)) chmodSync(directory, 0o700);
}
