import type { Format } from "../families/format.ts";
import { argumentsBegunBy, type Plan, type TurnMessage } from "../turn/plan.ts";
import type { BegunCall } from "./syntax/syntax.ts";
import { writeCalls } from "./write-calls.ts";

/**
 * Ends a thought that was cut, in the prompt alone. After a closing marker in mid-sentence, SmolLM3 often finishes the
 * sentence and thinks on, in what is then its answer.
 */
const WRAP_UP = "\n\nThat is enough thinking. I will respond now, based on the above.";

/** The part of a turn that some text stands in. Calls stand in neither. */
type Part = "think" | "answer" | undefined;

export interface TurnStart {
  /** Whether the template's prompt leaves reasoning open. */
  isInThink: boolean;
  /** Whether the prompt has begun a message, in a family whose turns are made of several. */
  isInMessage?: boolean;
  /** How many calls the conversation had before this turn. */
  firstIndex: number;
}

/**
 * The turn so far and then the opening, as a model of this family writes them after its template's prompt. Gives
 * undefined if the family has no way to write some of it.
 */
export function writeTurn(format: Format, plan: Plan, start: TurnStart): string | undefined {
  const { messages, opening } = plan;
  const { think, answer, messages: { start: nextMessage = "" } = {} } = format;
  if (!format.calls.length || (!think && (start.isInThink || messages.some(isReasoning)))) return undefined;
  const out: string[] = [];
  const write = (text = ""): number => out.push(text);
  let inside = (start.isInThink ? "think" : undefined) as Part;

  function enter(part: Part): void {
    if (part === inside) return;
    if (inside === "think" && think) {
      // Templates print the same white space on both sides of a thought, and servers' parsers trim it.
      const last = out.at(-1);
      write(
        (last?.endsWith(think.afterOpen) === false ? think.afterOpen : "") +
          think.close +
          think.afterClose +
          nextMessage,
      );
    } else if (inside === "answer") write((answer?.close ?? "") + nextMessage);
    if (part === "think" && think) write(think.open + think.afterOpen);
    else if (part === "answer") write(answer?.open);
    inside = part;
  }

  // A reasoning parser keeps a grammar off until the prompt has closed a thought, and a model that began to think
  // would begin again. An empty thought is what templates print for thinking off.
  const wantsThought = plan.hasThought || (opening.at === "call" && opening.grammar === "gated");
  if (think && wantsThought && opening.at !== "resume" && !messages.some(isReasoning)) enter("think");

  const prose = messages.filter(({ kind }) => kind !== "call");
  for (const [index, message] of prose.entries()) {
    const part = isReasoning(message) ? "think" : "answer";
    if (part === inside && index > 0) write("\n");
    enter(part);
    write(part === "think" ? message.text.replace(/^\n+/, "") : message.text);
    if (message.isCut) write(WRAP_UP);
  }

  const calls = callsOf(plan);
  if (calls.length) {
    if (inside === "answer" && !answer && !/\s$/.test(out.at(-1) ?? "")) write("\n");
    enter(undefined);
    write(writeCalls(format, calls, { firstIndex: start.firstIndex, isFinished: false }));
  } else if (opening.at === "answer") enter("answer");
  else if (opening.at === "message" && opening.followsText && !answer)
    write(/\s$/.test(out.at(-1) ?? "") ? "" : "\n\n");
  else if (opening.at === "message" || prose.at(-1)?.isOpen === false) enter(undefined);
  const text = out.join("");
  return text && !start.isInThink && start.isInMessage === false ? nextMessage + text : text;
}

/**
 * The turn's calls, of which the last is open. After a whole call, that one is left open at its last character, since
 * whether another call follows is for the model to say.
 */
export function callsOf({ messages, opening }: Plan): BegunCall[] {
  const calls = messages.flatMap(({ kind, name, text }): BegunCall[] =>
    kind === "call" ? [{ name, arguments: text, isOpen: false }] : [],
  );
  const last = calls.at(-1);
  if (opening.at === "call")
    calls.push({ name: opening.tool.name, arguments: argumentsBegunBy(opening), isOpen: true });
  else if (opening.at === "any-call") calls.push({ arguments: "", isOpen: true });
  else if (last) last.isOpen = true;
  return calls;
}

function isReasoning({ kind }: TurnMessage): boolean {
  return kind === "reasoning";
}
