import type { Format } from "./format.ts";

export type { BegunCall, Format } from "./format.ts";
export { type ReplyDelta, ReplyReader } from "./reply-reader.ts";

const THINK = { open: "<think>", close: "</think>", afterOpen: "\n", afterClose: "\n\n" };
const QWEN = {
  template: { thinkingSwitch: { off: { enable_thinking: false }, on: { enable_thinking: true } } },
  think: THINK,
  specialTokens: [],
  stopTokens: ["<|im_end|>", "<|endoftext|>"],
};

export const GENERIC: Format = {
  ...QWEN,
  name: "generic",
  title: "Any other model",
  template: { thinkingSwitch: { off: { enable_thinking: false, thinking: false } } },
};
export const HARMONY: Format = {
  name: "harmony",
  title: "gpt-oss",
  template: { efforts: ["low", "medium", "high"] },
  specialTokens: [],
  stopTokens: ["<|return|>", "<|call|>", "<|endoftext|>"],
};
const HERMES: Format = { ...QWEN, name: "hermes", title: "Qwen2.5, Qwen3, QwQ, Hermes" };
const QWEN_XML: Format = { ...QWEN, name: "qwen-xml", title: "Qwen3-Coder, Qwen3.5" };

export const FORMATS: readonly Format[] = [HARMONY, QWEN_XML, HERMES, GENERIC];

export function formatNamed(name: string): Format | undefined {
  return FORMATS.find((format) => format.name === name.trim().toLowerCase());
}

export function formatOfCheckpoint(names: readonly string[]): { format: Format; isAmbiguous: boolean } {
  for (const name of names) {
    const isHarmony = /gpt[-_]?oss/i.test(name);
    if (/qwen/i.test(name)) return { format: /coder|3\.\d/i.test(name) ? QWEN_XML : HERMES, isAmbiguous: isHarmony };
    if (isHarmony) return { format: HARMONY, isAmbiguous: false };
  }
  return { format: GENERIC, isAmbiguous: false };
}

export function formatOfTemplate(rendered: string): Format | undefined {
  if (rendered.includes("<function=")) return QWEN_XML;
  return rendered.includes('<tool_call>\n{"name"') ? HERMES : undefined;
}

export function opensThink({ think }: Format, promptEnding: string): boolean {
  return think !== undefined && promptEnding.trimEnd().endsWith(think.open);
}

export function spellsControlToken(_format: Format, text: string): boolean {
  return /<\|\w{1,40}\|>/.test(text);
}

export function opensOrEndsWithDelimiter(_format: Format, value: string): boolean {
  return /^<\/?arg_(?:key|value)>|<\/?arg_(?:key|value)>$/.test(value.trim());
}
