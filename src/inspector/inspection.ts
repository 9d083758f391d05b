// What the inspector's routes send and its page reads. Types only, so that both sides are checked against them.
import type { TurnLine } from "../traffic/log-lines.ts";
import type { Finish } from "../turn/events.ts";
import type { RepairName, RescueName } from "../turn/repairs.ts";
import type { ToolCall } from "../turn/turn.ts";

export type ApiName = "chat" | "responses" | "messages";

/** A stretch of the model's text, or a repair at the place where it acted, with what was wrong if that is known. */
export type Span = { text: string } | { repair: RepairName; problem?: string };

/** How a prompt differs from the first one: `text` stands in place of the first's characters `from` up to `to`. */
export interface PromptChange {
  from: number;
  to: number;
  text: string;
}

/** What a follow-up's prompt adds to the one before it, with a little of the prompt on either side. */
export interface PromptAddition {
  before: string;
  text: string;
  after: string;
}

export interface GenerationTrace {
  origin: string;
  route?: "chat" | "raw";
  /** The fault that this generation is to mend. */
  rescue?: RescueName;
  change?: PromptChange;
  addition?: PromptAddition;
  spans: Span[];
}

/** One turn: what the model wrote, and what was made of it. A turn that did not end well has no `finish`. */
export interface TurnTrace {
  generations: GenerationTrace[];
  reasoning: string;
  text: string;
  calls: ToolCall[];
  finish?: Finish;
}

export interface Explanation {
  /** Whether the fault is mended by asking the origin again. */
  isRescue: boolean;
  text: string;
}

export interface Inspection {
  /** The first generation's prompt. It may be megabytes long, so later ones are sent as changes to it. */
  prompt?: string;
  /** One for each of `n` choices. */
  turns: TurnTrace[];
  explanations: Partial<Record<RepairName, Explanation>>;
  error?: { status: number; code: string; message: string };
}

/** The answer to `POST /inspector/run`. */
export interface RunInspection extends Inspection {
  api: ApiName;
  /** The body that a client would get. */
  reply?: unknown;
  /** The same as text, since parsing it rounds large numbers. */
  replyText?: string;
}

/** The answer to `GET /traffic/captures/:id`. */
export interface Capture extends Inspection {
  line: TurnLine;
}

/** What the model's output stands in, as pasted. docs/inspector.md explains each. */
export type ReadingName = "log" | "list" | "string" | "field" | "escaped" | "prefixed" | "fence" | "plain" | "verbatim";

/** The answer to `POST /inspector/replay`. */
export interface ReplayInspection extends Inspection {
  reading: ReadingName;
  /** The readings that would give another text. */
  otherReadings: ReadingName[];
  /** The name of the format that the text was parsed in. */
  format: string;
  /** Whatever else was assumed. */
  notes: string[];
  /** Signs that the text is not the model's output as the proxy would get it. */
  hints: string[];
  /** The end of the text, if the proxy would have hung up before it. */
  unread: string;
  /** The follow-up that an origin would now be asked for. */
  followUp?: { rescue: RepairName } & Pick<GenerationTrace, "route" | "change" | "addition">;
}

export interface RequestExample {
  title: string;
  api: ApiName;
  /** Only the demo origin replays its fault. */
  needsDemo: boolean;
  request: Record<string, unknown>;
}

export interface OutputExample {
  title: string;
  text: string;
  tools: string;
  toolChoice?: string;
  finish?: "length";
  format?: string;
  route?: "raw";
}

/** The answer to `GET /inspector/examples`. */
export interface Examples {
  requests: RequestExample[];
  outputs: OutputExample[];
  /** The formats that pasted output can be read in. */
  formats: { name: string; title: string }[];
}
