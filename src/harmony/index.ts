// `harmony-edge/harmony`: gpt-oss's prompt format, with no I/O. It runs wherever Web streams do.
export type { Delta, MessageKind, Piece, Written, WrittenCall } from "../turn/piece.ts";
export type { RepairName } from "../turn/repairs.ts";
export type { AnswerFormat, Content, Effort, Message, Part, Tool, ToolCall } from "../turn/turn.ts";
export { HarmonyParser, type ParserOptions } from "./parser.ts";
export { HarmonyParserStream } from "./parser-stream.ts";
export { type Conversation, renderPrompt } from "./render.ts";
export { SEPARATOR, SEPARATOR_ID, STOP_IDS } from "./tokens.ts";
