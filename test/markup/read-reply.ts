import { expect } from "vitest";
import { formatFrom, formatNamed } from "../../src/families/index.ts";
import { ChatReader } from "../../src/markup/reader/chat-reader.ts";
import { RawReader } from "../../src/markup/reader/raw-reader.ts";
import { SPLITTERS } from "../support/cases.ts";

const text = { type: "string" };

/** The tools that every reply here may call. */
export const TOOLS = Object.entries({
  book: { city: text, nights: { type: "integer" }, pets: { type: "boolean" }, tags: { type: "array", items: text } },
  write: { path: text, text, mode: { type: "object" }, extra: {}, note: { type: ["string", "null"] } },
  clock: {},
}).map(([name, properties]) => ({ name, strict: false, parameters: { type: "object", properties } }));

export function delta({ content = "", ...fields }) {
  return { reasoning: "", text: content, toolCalls: [], tokens: 1, ...fields };
}

/** @param format The name of a built-in format, or a description. */
export function readerFor(format, { turn = {}, ...options } = {}) {
  const Reader = options.provenance === "raw" ? RawReader : ChatReader;
  return new Reader({
    format: typeof format === "string" ? formatNamed(format) : formatFrom(format),
    turn: { tools: TOOLS, toolChoice: "auto", ...turn },
    provenance: "unparsed",
    startsInThink: false,
    ...options,
  });
}

/** What some pieces add up to. Each must stand inside a message of its own kind, and every message must close. */
export function fold(pieces) {
  const reply = { reasoning: "", content: "", calls: [], repairs: [] };
  const previews = [];
  let open;
  let preview = "";
  for (const piece of pieces) {
    const isInPlace = {
      open: !open,
      close: open,
      reasoning: open === "reasoning",
      text: open === "commentary" || open === "answer",
      arguments: open === "call",
      call: open === "call",
    }[piece.type];
    if (!isInPlace && piece.type !== "raw" && piece.type !== "repair") throw new Error(`${piece.type} inside ${open}`);
    if (piece.type === "open") [open, preview] = [piece.kind, ""];
    else if (piece.type === "close") open = undefined;
    else if (piece.type === "reasoning") reply.reasoning += piece.text;
    else if (piece.type === "text") reply.content += piece.text;
    else if (piece.type === "arguments") preview += piece.text;
    else if (piece.type === "call") {
      reply.calls.push(`${piece.call.name} ${piece.call.arguments ?? "unreadable"}`);
      previews.push(preview);
    } else if (piece.type === "repair") reply.repairs = [...new Set([...reply.repairs, piece.name])].sort();
  }
  if (open) throw new Error(`${open} was never closed`);
  return { reply, previews };
}

export function readSplit(format, { reasoning = "", content = "", finish = "stop", ...options }, split) {
  const deltas = [
    ...split(reasoning).map((part) => delta({ reasoning: part })),
    ...split(content).map((part) => delta({ content: part })),
    delta({ finish }),
  ];
  return fold(readerFor(format, options).read(deltas));
}

/** Reads a reply whole, a character at a time and at random splits, and gives the one result. */
export function readReply(format, reply) {
  const [whole, ...others] = SPLITTERS.map((split) => readSplit(format, reply, split).reply);
  for (const other of others) expect(other).toEqual(whole);
  return whole;
}
