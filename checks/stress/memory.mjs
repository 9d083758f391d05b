import { setTimeout as sleep } from "node:timers/promises";

const SAMPLE_MS = 200;

/** The isolate's heap and its array buffers, in MiB, garbage included. */
async function heapNow(inspector) {
  const { usedSize, backingStorageSize } = await inspector.call("Runtime.getHeapUsage");
  return (usedSize + backingStorageSize) / 2 ** 20;
}

/** The same, less the garbage. workerd never answers `collectGarbage`, but a snapshot begins with a collection. */
export async function liveHeap(inspector) {
  await inspector.call("HeapProfiler.takeHeapSnapshot");
  return heapNow(inspector);
}

/** The largest heap that is seen until some work has ended. */
export async function peakHeap(inspector, work) {
  const ended = Promise.allSettled([work]);
  let peak = 0;
  do peak = Math.max(peak, await heapNow(inspector));
  while (!(await Promise.race([ended, sleep(SAMPLE_MS)])));
  return peak;
}
