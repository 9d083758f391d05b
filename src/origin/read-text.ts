/** The start of a body as text. What lies past either limit is never fetched, and a body that breaks gives what had come. */
export async function readText({ body }: Response, maxBytes: number, maxMs?: number): Promise<string> {
  if (!body) return "";
  const reader = (body as ReadableStream<Uint8Array>).getReader();
  const stop = (): void => void reader.cancel().catch(() => undefined);
  const timer = maxMs === undefined ? null : setTimeout(stop, maxMs);
  const decoder = new TextDecoder();
  let text = "";
  for (let bytes = 0; bytes < maxBytes; ) {
    const part = (await reader.read().catch(() => undefined))?.value;
    if (!part) break;
    text += decoder.decode(part, { stream: true });
    bytes += part.length;
  }
  clearTimeout(timer);
  stop();
  return text;
}
