/** An id that nobody can guess, such as `call_0f8c…`. */
export function newId(prefix: string): string {
  return `${prefix}${crypto.randomUUID().replaceAll("-", "")}`;
}
