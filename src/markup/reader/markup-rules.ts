// What counts as markup in a reply. The less is left for the proxy to read, the less it looks for.
import type { Place } from "../../guards/prose.ts";

/**
 * Who has read a text for calls before the proxy.
 * - `raw`: nobody. It is the model's own text, and the proxy is its parser.
 * - `unparsed`: a server that has no tool parser, or does not say what it is.
 * - `parsed`: the server's tool parser, which has taken out what it held to be calls.
 */
export type Provenance = "raw" | "unparsed" | "parsed";

/** Whose markup it is: the model's family's, another family's, or possibly its own since its family is unknown. */
export type Kinship = "own" | "foreign" | "possible";

/** Whether markup that reads as a call is one: always, unless its sentence goes on, only if it ends the turn, or never. */
export type CallRule = "always" | "at-a-break" | "at-the-end" | "never";

/** Markdown that was closed follows the call that it quotes. So a call that ends the turn was not inside it. */
const UNREAD: Record<Place, CallRule> = {
  free: "always",
  between: "at-a-break",
  sentence: "at-a-break",
  enclosed: "at-the-end",
  quoted: "never",
};
const PASSED_OVER: Record<Place, CallRule> = {
  free: "at-the-end",
  between: "at-the-end",
  sentence: "at-the-end",
  enclosed: "never",
  quoted: "never",
};
/** No parser would take this markup for a call, so with no proxy it is text. */
const FOREIGN: Record<Place, CallRule> = { ...PASSED_OVER, sentence: "never" };

const CALL_RULES: Record<Kinship, Record<Provenance, Record<Place, CallRule>>> = {
  own: { raw: UNREAD, unparsed: UNREAD, parsed: PASSED_OVER },
  possible: { raw: PASSED_OVER, unparsed: PASSED_OVER, parsed: FOREIGN },
  foreign: { raw: FOREIGN, unparsed: FOREIGN, parsed: FOREIGN },
};

export function callRule(provenance: Provenance, kinship: Kinship, place: Place): CallRule {
  return CALL_RULES[kinship][provenance][place];
}
