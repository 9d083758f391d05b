// Loads of large requests, each within every limit on a single request.
const MIB = 2 ** 20;
const CONTEXT = 0.46 * MIB;
const WORDS = "A line of plain words. ";

export const MODELS = { "gpt-oss": "openai/gpt-oss-20b", Qwen: "Qwen/Qwen3-32B" };

/** Responses stores its input, as it does by default, and so holds it a second time. */
const APIS = {
  Chat: { path: "/v1/chat/completions", fields: (messages) => ({ messages }) },
  Responses: { path: "/v1/responses", fields: (input) => ({ input }) },
  Messages: { path: "/v1/messages", fields: (messages) => ({ messages, max_tokens: 1000 }) },
};

/** Text that no other request or message shares. */
function text(name, length, isCurly) {
  return `${name}${isCurly ? "’" : "'"}s text. `.padEnd(length, WORDS);
}

/** A full context in an odd number of messages. One of them has a curly apostrophe, or each has. */
function context(request, count, isEachCurly) {
  return Array.from({ length: count }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: text(`${request}-${at}`, CONTEXT / count - 35, isEachCurly || at === 0),
  }));
}

function contexts(api, model, count, isEachCurly = false) {
  const { path, fields } = APIS[api];
  const shape = `${count === 1 ? "one message" : `${count} messages`}${isEachCurly ? ", each curly" : ""}`;
  const body = (request) => ({ model: MODELS[model], stream: true, ...fields(context(request, count, isEachCurly)) });
  return { name: `Full contexts: ${api}, ${model}, ${shape}`, path, count: 120, body };
}

/** The origin renders each prompt, and the proxy sends it back as token ids. */
function asIds(load) {
  const settings = { MODELS: JSON.stringify({ [MODELS.Qwen]: { route: "raw" } }) };
  return { ...load, name: `${load.name}, as ids`, settings };
}

function chat(name, count, content, fields = {}) {
  const messages = (request) => [{ role: "user", content: content(request) }];
  const body = (request) => ({ model: MODELS.Qwen, messages: messages(request), ...fields });
  return { name, path: APIS.Chat.path, count, choices: fields.n, body };
}

function image(request) {
  return [{ type: "image_url", image_url: { url: `data:image/png;base64,${request}`.padEnd(7.5 * MIB, "A") } }];
}

function tooMany(load, count) {
  return { ...load, name: `Past the budget. ${load.name}`, count, isTooMuch: true };
}

const eightChoices = (model) =>
  chat(`7.2 MiB of text with n: 8, ${model}`, 1, (request) => text(request, 7.2 * MIB, true), {
    n: 8,
    model: MODELS[model],
  });

export const LOADS = [
  ...Object.keys(APIS).flatMap((api) =>
    Object.keys(MODELS).flatMap((model) => [contexts(api, model, 1), contexts(api, model, 201)]),
  ),
  ...Object.keys(APIS).map((api) => asIds(contexts(api, "Qwen", 201))),
  contexts("Chat", "gpt-oss", 201, true),
  chat("Images of 7.5 MiB", 6, image),
  ...Object.keys(MODELS).map(eightChoices),
  tooMany(chat("Images of 7.5 MiB", 0, image), 10),
  // Messages this short are not compacted, so they take the most memory for their size.
  tooMany(contexts("Responses", "gpt-oss", 1001, true), 130),
];
