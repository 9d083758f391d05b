// The turns that a template is asked to print. Their words are found again in its print, so each is unlike any markup.
import type { Tool } from "../../turn/turn.ts";

export const WORDS = {
  question: "Where is the ferry?",
  thought: "Ponder the harbour",
  answer: "Moored at Bergen",
  names: ["locate_ferry", "hail_ferry"],
  /** In alphabetical order, since some templates sort them. */
  keys: ["berth", "cargo"],
  values: ["Nordkapp", "Herring"],
  /** Nine letters and digits, which every template takes. */
  ids: ["ferry0001", "ferry0002"],
} as const;

const STRING = { type: "string", description: "Some text." };
const PARAMETERS = {
  type: "object",
  properties: {
    berth: STRING,
    cargo: STRING,
    crew: { type: "integer", description: "A count." },
    docked: { type: "boolean", description: "A flag." },
    stops: { type: "array", items: { type: "string" }, description: "A list." },
  },
  required: ["berth"],
};

export const SAMPLE_TOOLS: Tool[] = WORDS.names.map((name) => ({
  name,
  description: "Asks about a ferry.",
  parameters: PARAMETERS,
  strict: false,
}));

export interface SampleTurn {
  content: string;
  calls: { name: string; arguments: string }[];
}

const PLAIN = JSON.stringify({ [WORDS.keys[0]]: WORDS.values[0], [WORDS.keys[1]]: WORDS.values[1] });
const MIXED = JSON.stringify({
  berth: "Pier 7 (øst)\n  where depth < 9 && calm",
  cargo: "12",
  crew: 34,
  docked: false,
  stops: ["Bodø", "Å"],
});

/** A description is derived from the first three, and must read all of them back. */
export const SAMPLE_TURNS = {
  answer: { content: WORDS.answer, calls: [] },
  call: { content: "", calls: [{ name: WORDS.names[0], arguments: PLAIN }] },
  twoCalls: { content: "", calls: WORDS.names.map((name) => ({ name, arguments: PLAIN })) },
  further: { content: "", calls: [{ name: WORDS.names[1], arguments: MIXED }] },
} satisfies Record<string, SampleTurn>;

/** What a template has printed. */
export interface Prints {
  /** What follows the question in a prompt, up to where the model begins. */
  opening: string;
  /** How the prompt opens at lower efforts. */
  otherOpenings?: string[];
  /** What follows that opening, for each turn. Some templates take only one call. */
  answer: string;
  call: string;
  twoCalls: string | undefined;
  further: string;
  /** What a longer conversation has after an answer, and after a call's last value. */
  followers: string[];
}
