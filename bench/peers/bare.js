// The floor for a Worker that reads what passes through it: it parses and prints the request, and takes each of the
// reply's events through a TransformStream. It has no keys, no parser, no log and no store.
export default {
  async fetch(request, env, context) {
    const body = await request.json();
    const init = { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(env.ORIGIN + new URL(request.url).pathname, init);
    if (!body.stream) return Response.json(await response.json());
    const { readable, writable } = new IdentityTransformStream();
    context.waitUntil(copy(response.body.getReader({ mode: "byob" }), writable.getWriter()));
    return new Response(readable);
  },
};

async function copy(from, to) {
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
  const transform = (text, controller) => controller.enqueue(text);
  const parser = new TransformStream({ transform }, { highWaterMark: 2 }, { highWaterMark: 2 });
  const [input, output] = [parser.writable.getWriter(), parser.readable.getReader()];
  for (let read = await from.read(new Uint8Array(32_768)); !read.done; ) {
    void input.write(decoder.decode(read.value, { stream: true }));
    await to.write(encoder.encode((await output.read()).value));
    read = await from.read(new Uint8Array(read.value.buffer));
  }
  await to.close();
}
