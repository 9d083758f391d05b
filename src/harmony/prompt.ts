import { nearestEffort, type RequestedEffort, readEffort } from "../turn/effort.ts";
import type { OwnPrompt } from "../turn/own-prompt.ts";
import { allowedTools, countInstructions, listedTools, type Message, textOf } from "../turn/turn.ts";
import { continuationOf } from "./continuation.ts";
import { openReader } from "./reader.ts";
import { renderHistory } from "./render.ts";
import { CONTROL_TOKENS, SEPARATOR, SEPARATOR_ID, START, START_ID, STOP_IDS } from "./tokens.ts";

/** The model's card tells people to set the effort with this line in the system prompt. */
const EFFORT_LINE = /^[ \t]*reasoning:[ \t]*(low|medium|high)[ \t]*\.?(?:\r?\n|$)/im;

export const HARMONY_PROMPT: OwnPrompt = {
  contextLength: 131_072,
  stopIds: STOP_IDS,
  controlTokens: CONTROL_TOKENS,
  separator: { text: SEPARATOR, id: SEPARATOR_ID },
  proof: { plainNames: /(?:^|\/)gpt-oss-(?:safeguard-)?(?:20|120)b$/i, text: START, id: START_ID },
  effortIn,
  render(turn, plan, today) {
    const wanted = turn.effort ?? effortIn(turn.messages);
    // gpt-oss has three levels, and cannot be told not to think.
    const effort = wanted === undefined ? undefined : nearestEffort(wanted, ["low", "medium", "high"]);
    const conversation = {
      format: turn.answerFormat,
      effort,
      messages: withoutEffortLine(turn.messages),
      tools: listedTools(turn.tools),
    };
    // Joining makes one flat string, which V8 prints as JSON in half the time of a concatenation.
    return [renderHistory(conversation, today), continuationOf(plan, allowedTools(turn).length > 0)].join("");
  },
  openReader,
};

function instructionsOf(messages: readonly Message[]): Message[] {
  return messages.slice(0, countInstructions(messages));
}

function effortIn(messages: readonly Message[]): RequestedEffort | undefined {
  const levels = instructionsOf(messages).flatMap(({ content }) => EFFORT_LINE.exec(textOf(content))?.[1] ?? []);
  return readEffort(levels.at(-1));
}

/** The line moves to the system message, where the model looks for it. Left in the instructions, it could disagree. */
function withoutEffortLine(messages: Message[]): Message[] {
  const instructions = instructionsOf(messages).map((message): Message => {
    const text = textOf(message.content);
    return EFFORT_LINE.test(text) ? { role: "system", content: text.replace(EFFORT_LINE, "").trim() } : message;
  });
  return [...instructions, ...messages.slice(instructions.length)];
}
