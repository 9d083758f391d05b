import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "./host.ts";

const POLL_MS = 250;
/** How long the last replies have to reach their clients, and their counts the store. */
const FLUSH_MS = 1000;
/** A signal to all of a service's processes may end workerd a moment before this process hears of the same signal. */
const SIGNAL_LAG_MS = 100;
const NPM_ECHO_MS = 1000;
const FIRST_PARENT = process.ppid;

export interface Service {
  workerd: ChildProcess;
  drainSeconds: number;
  host: Host;
  /** Reads the settings again, or throws and leaves them as they were. */
  reload(): void;
}

/**
 * Ties the process's life to signals and to workerd's. Until the function that it returns is given a service, there
 * is nothing to drain, and a signal ends the process at once.
 */
export function supervise(): (service: Service) => void {
  let service: Service | undefined;
  let isDraining = false;

  /** The data directory must not be given up while workerd has its databases open. */
  function end(): void {
    isDraining = true;
    if (!service?.workerd.kill("SIGKILL")) process.exit(0);
  }

  async function drain(): Promise<void> {
    if (!service) return end();
    isDraining = true;
    log("draining", { seconds: service.drainSeconds });
    // workerd's own drain would leave new connections waiting, unanswered, until it exits.
    service.host.update({ phase: "draining" });
    await Promise.race([untilIdle(service.host), sleep(service.drainSeconds * 1000)]);
    service.host.update({ phase: "stopping" });
    await sleep(FLUSH_MS);
    end();
  }

  function reload(): void {
    try {
      service?.reload();
      if (service) log("reloaded");
    } catch (error) {
      log("reload_refused", { message: (error as Error).message });
    }
  }

  async function follow(workerd: ChildProcess): Promise<void> {
    const [code, signal] = await once(workerd, "close");
    if (!isDraining) await sleep(SIGNAL_LAG_MS);
    if (isDraining) process.exit(0);
    console.error(`harmony-edge: workerd ended unasked, with ${signal ?? `code ${code}`}.`);
    process.exit(1);
  }

  let terminatedAt: number | undefined;
  process.on("SIGTERM", () => {
    if (terminatedAt !== undefined && !isNpmEcho(terminatedAt)) return end();
    terminatedAt ??= Date.now();
    if (!isDraining) void drain();
  });
  process.on("SIGINT", end);
  process.on("SIGHUP", reload);
  whenNpmEnds(() => isDraining || drain());
  return (started) => {
    service = started;
    void follow(started.workerd);
  };
}

async function untilIdle(host: Host): Promise<void> {
  do await sleep(POLL_MS);
  while (await host.countOpen());
}

/** Where the shell is bash, npm is our parent and passes signals on, so one that is sent to the group comes twice. */
function isNpmEcho(firstAt: number): boolean {
  const isRunByNpm = /harmony-edge|cli\.js/.test(process.env.npm_lifecycle_script ?? "");
  return isRunByNpm && process.ppid === FIRST_PARENT && Date.now() - firstAt < NPM_ECHO_MS;
}

/** npm passes a signal only to the shell between us, and dash dies of it without passing it on. */
function whenNpmEnds(act: () => void): void {
  if (!["start", "npx"].includes(process.env.npm_lifecycle_event ?? "")) return;
  setInterval(() => process.ppid !== FIRST_PARENT && act(), POLL_MS).unref();
}

export function log(event: string, fields?: object): void {
  console.log(JSON.stringify({ time: new Date().toISOString(), event, ...fields }));
}
