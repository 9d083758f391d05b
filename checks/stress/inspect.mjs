import { once } from "node:events";
import { fetch } from "miniflare";

/** Connects to the V8 inspector of the Worker's isolate. `call` sends one command of the DevTools protocol. */
export async function inspect(port) {
  const url = `http://127.0.0.1:${port}/core:user:measured`;
  const { webSocket } = await fetch(url, { headers: { upgrade: "websocket" } });
  const answers = new EventTarget();
  webSocket.addEventListener("message", ({ data }) => {
    const detail = JSON.parse(data);
    answers.dispatchEvent(new CustomEvent(String(detail.id), { detail }));
  });
  webSocket.accept();

  let lastId = 0;
  return {
    async call(method, params) {
      const id = ++lastId;
      webSocket.send(JSON.stringify({ id, method, params }));
      const [{ detail }] = await once(answers, String(id), { signal: AbortSignal.timeout(300_000) });
      if (detail.error) throw new Error(`${method}: ${detail.error.message}`);
      return detail.result;
    },
    close: () => webSocket.close(),
  };
}
