// A template shows a model the outcome of its calls only as a step of the conversation: the calls, and a result for each.
import { rejectionText, type TurnMessage } from "../turn/plan.ts";
import type { AssistantMessage, Message } from "../turn/turn.ts";

const ACCEPTED = "This call was accepted and will be run. Do not make it again.";

/** The steps that end in a call which was not run, each with the reasoning and the text that led to it. */
export function rejectedSteps(messages: readonly TurnMessage[], mayCall: boolean): Message[] {
  const steps: Message[] = [];
  let start = 0;
  for (const [index, message] of messages.entries()) {
    if (!message.rejection) continue;
    steps.push(...stepOf(messages.slice(start, index + 1), start, (call) => rejectionText(call, mayCall)));
    start = index + 1;
  }
  return steps;
}

/** The step with a turn's valid calls, so that a model which is asked for another call does not repeat one of them. */
export function acceptedStep(messages: readonly TurnMessage[], firstIndex: number): Message[] {
  return messages.some(({ kind }) => kind === "call") ? stepOf(messages, firstIndex, () => ACCEPTED) : [];
}

function stepOf(
  messages: readonly TurnMessage[],
  firstIndex: number,
  resultOf: (call: TurnMessage) => string,
): Message[] {
  const step: AssistantMessage = { role: "assistant", content: "", reasoning: "", calls: [] };
  const results: Message[] = [];
  for (const [index, message] of messages.entries()) {
    const { kind, name = "", text } = message;
    if (kind === "reasoning") step.reasoning += text;
    else if (kind !== "call") step.content += text;
    else {
      // Nine letters and digits, which every template takes.
      const id = `told${String(firstIndex + index).padStart(5, "0")}`;
      step.calls.push({ id, name, arguments: text });
      results.push({ role: "tool", callId: id, content: resultOf(message) });
    }
  }
  return [step, ...results];
}
