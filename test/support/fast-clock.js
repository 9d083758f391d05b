// Put before the Worker's bundle, this makes its timers and its clock run ten times as fast.
{
  const SPEED = 10;
  const { setTimeout } = globalThis;
  const { now } = Date;
  globalThis.setTimeout = (callback, ms = 0, ...args) => setTimeout(callback, ms / SPEED, ...args);
  Date.now = () => now() * SPEED;
}
