const PARENT_POLL_MS = 250;

/** Makes the process exit cleanly on a signal. Miniflare then ends workerd. */
export function exitWhenAsked(): void {
  // Miniflare's own handlers, which are added after these, would report a failure.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

  // npm passes a signal only to the shell between us, and dash dies of it without passing it on.
  if (!["start", "npx"].includes(process.env.npm_lifecycle_event ?? "")) return;
  const parent = process.ppid;
  setInterval(() => {
    if (process.ppid !== parent) process.exit(0);
  }, PARENT_POLL_MS).unref();
}
