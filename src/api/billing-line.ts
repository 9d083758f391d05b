import { type Content, type Message, textOf } from "../turn/turn.ts";

const NAME = "x-anthropic-billing-header:";
/** A router may join the line to the text after it with no line break, so only its own fields are taken. */
const BILLING_LINE = /^[ \t]*x-anthropic-billing-header:(?:(?:[ \t]*[\w-]+=(?:[^\s;]*(?: [\w-]+)?;|\S*))+|.*)\s*/m;

/**
 * Claude Code opens its instructions with a line that means nothing to the model. Its value can change with every
 * request, which would defeat the prefix cache from the prompt's first tokens.
 */
export function withoutBillingLine(messages: Message[]): Message[] {
  let isLeading = true;
  return messages.flatMap((message) => {
    isLeading &&= message.role === "system";
    if (!isLeading || message.role !== "system" || !textOf(message.content).includes(NAME)) return message;
    const content = withoutLine(message.content);
    return content.length ? { ...message, content } : [];
  });
}

function withoutLine(content: Content): Content {
  if (typeof content === "string") return content.replace(BILLING_LINE, "");
  return content
    .map((part) => (part.type === "text" ? { ...part, text: part.text.replace(BILLING_LINE, "") } : part))
    .filter((part) => part.type !== "text" || part.text);
}
