// What counts as markup in a reply. The less is left for the proxy to read, the less it looks for.
import type { Place } from "./prose.ts";

/**
 * Who has read a text for calls before the proxy.
 * - `raw`: nobody. It is the model's own text, and the proxy is its parser.
 * - `unparsed`: a server that has no tool parser, or does not say what it is.
 * - `parsed`: the server's tool parser, which has taken out what it held to be calls.
 */
export type Provenance = "raw" | "unparsed" | "parsed";

/** Whether markup that reads as a call is one: always, only if the turn ends with it, or never. */
export type CallRule = "always" | "at-the-end" | "never";

const CALL_RULES: Record<Provenance, Record<Place, CallRule>> = {
  // Markdown that was closed follows the call that it quotes. So a call that ends the turn was not inside it.
  raw: { free: "always", embedded: "at-the-end", code: "at-the-end", quoted: "never" },
  unparsed: { free: "always", embedded: "at-the-end", code: "never", quoted: "never" },
  parsed: { free: "at-the-end", embedded: "never", code: "never", quoted: "never" },
};

/** Whose markup it is: the model's family's, another family's, or possibly its own since its family is unknown. */
export type Kinship = "own" | "foreign" | "possible";

export function callRule(provenance: Provenance, kinship: Kinship, place: Place): CallRule {
  if (kinship === "own" || provenance === "parsed") return CALL_RULES[provenance][place];
  if (kinship === "foreign") return CALL_RULES.parsed[place];
  return CALL_RULES.unparsed[place] === "never" ? "never" : "at-the-end";
}
