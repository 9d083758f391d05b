import type { Format } from "../format.ts";

const START = "<|message_model|>";
const END = "<|end_message|>";
const [THINKING, TEXT, CALL] = ["<|content_thinking|>", "<|content_text|>", "<|content_invoke_tool_json|>"];
const STOP = "<|content_model_end_sampling|>";

/** Each part of a turn is a message that says what it holds. */
export const INKLING: Format = {
  name: "inkling",
  family: "inkling",
  title: "Inkling",
  checkpoints: /inkling/i,
  signature: /<\|content_invoke_tool_json\|>/,
  // Its template does not print `tool_choice`, but vLLM's own renderer for it does.
  template: { efforts: ["none", "minimal", "low", "medium", "high", "max"], printsToolChoice: true },
  think: { open: THINKING, close: END, afterOpen: "", afterClose: "" },
  answer: { open: TEXT, close: END },
  messages: { start: START, end: END, callHeader: "{name}" },
  specialTokens: [START, END, THINKING, TEXT, CALL],
  stopTokens: [STOP],
  turnMarkers: ["<|message_", END, STOP],
  calls: [{ syntax: "envelope", wrapper: { open: CALL, close: END }, keys: { name: "name", arguments: "args" } }],
};
