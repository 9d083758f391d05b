// The three APIs as a client sees them: how to ask `{ model, history, question, tools }`, and how to read the events.
// `readWhole` reads a reply that is not streamed.
import { importSource } from "../scripts/import-source.mjs";
import { TOOL_NAME } from "./workload.mjs";

const { ChatReply } = await importSource("src/cli/chat-reply.ts");

const chat = {
  path: "/v1/chat/completions",
  body: ({ model, history, question, tools, stream = true }) => ({
    model,
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    messages: [
      ...history.flatMap(({ question, callId: id, args, result, answer }) => [
        { role: "user", content: question },
        { role: "assistant", tool_calls: [{ id, type: "function", function: { name: TOOL_NAME, arguments: args } }] },
        { role: "tool", tool_call_id: id, content: result },
        { role: "assistant", content: answer },
      ]),
      { role: "user", content: question },
    ],
  }),
  read(event, turn) {
    turn.reply ??= new ChatReply();
    turn.reply.add(event);
    const { reasoning = "", content: text = "", calls = [], finish } = turn.reply.choices[0] ?? {};
    const [tool, args] = ["name", "arguments"].map((field) => calls.map((call) => call[field]).join(""));
    Object.assign(turn, { reasoning, text, tool, args, isFinished: finish === (tool ? "tool_calls" : "stop") });
    turn.error ??= event.error;
  },
  readWhole: (reply, turn) => chat.read(reply, turn),
};

const responses = {
  path: "/v1/responses",
  body: ({ model, history, question, tools, stream = true }) => ({
    model,
    stream,
    tools: tools?.map((tool) => ({ type: "function", ...tool, strict: false })),
    input: [
      ...history.flatMap(({ question, callId: call_id, args, result, answer }) => [
        { role: "user", content: question },
        { type: "function_call", call_id, name: TOOL_NAME, arguments: args },
        { type: "function_call_output", call_id, output: result },
        { role: "assistant", content: [{ type: "output_text", text: answer }] },
      ]),
      { role: "user", content: question },
    ],
  }),
  read(event, turn) {
    const { type, delta, item } = event;
    if (type === "response.reasoning_text.delta") turn.reasoning += delta;
    else if (type === "response.output_text.delta") turn.text += delta;
    else if (type === "response.output_item.added" && item.type === "function_call") turn.tool += item.name;
    else if (type === "response.function_call_arguments.delta") turn.args += delta;
    else if (type === "response.completed") turn.isFinished = true;
    else if (type === "response.failed") turn.error ??= event.response.error;
    else if (type === "error") turn.error ??= event.error ?? event;
  },
  readWhole({ output, status }, turn) {
    for (const { type, content } of output) turn[type === "reasoning" ? "reasoning" : "text"] += content[0].text;
    turn.isFinished = status === "completed";
  },
};

const messages = {
  path: "/v1/messages",
  body: ({ model, history, question, tools, stream = true }) => ({
    model,
    stream,
    // Anthropic's API demands a limit. A long history leaves room for only a small one.
    max_tokens: history.length ? 8192 : 64_000,
    thinking: { type: "adaptive" },
    tools: tools?.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
    messages: [
      ...history.flatMap(({ question, callId: id, args, result, answer }) => [
        { role: "user", content: question },
        { role: "assistant", content: [{ type: "tool_use", id, name: TOOL_NAME, input: JSON.parse(args) }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: result }] },
        { role: "assistant", content: [{ type: "text", text: answer }] },
      ]),
      { role: "user", content: question },
    ],
  }),
  read({ delta = {}, content_block, error }, turn) {
    turn.reasoning += delta.thinking ?? "";
    turn.text += delta.text ?? "";
    turn.tool += content_block?.name ?? "";
    turn.args += delta.partial_json ?? "";
    turn.isFinished ||= delta.stop_reason === (turn.tool ? "tool_use" : "end_turn");
    turn.error ??= error;
  },
  readWhole({ content, stop_reason }, turn) {
    for (const delta of [...content, { stop_reason }]) messages.read({ delta }, turn);
  },
};

export const APIS = { chat, responses, messages };
