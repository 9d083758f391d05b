/** A version's first two numbers, as one that can be compared. */
export function releaseOf(version: string): number {
  const [, major = 0, minor = 0] = /^v?(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  return 10_000 * Number(major) + Number(minor);
}
