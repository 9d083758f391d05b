// The floor for anything that looks inside a request.
export default {
  async fetch(request) {
    const { messages, tools } = JSON.parse(await request.text());
    return Response.json({ messages: messages.length, tools: tools.length });
  },
};
