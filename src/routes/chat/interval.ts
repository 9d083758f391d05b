import { releaseOf } from "../../engines/engine.ts";
import { replyMarkersOf } from "../../markup/spellings.ts";
import type { GenerationRequest } from "../../origin/generation.ts";
import { escaperOf } from "../../prompt/escape.ts";
import { escapeFields } from "../../prompt/escape-fields.ts";
import type { Template } from "../../prompt/template.ts";
import type { JsonObject, Turn } from "../../turn/turn.ts";
import { intervalFor } from "../route.ts";

/** Shorter markers, such as a bracket, are in any text. */
const MIN_MARKER = 4;

/** Lets the chat route send several tokens in each event, as far as the server's parsers are known to bear that. */
export function chatIntervalFor(turn: Turn, template: Template, body: JsonObject): GenerationRequest["interval"] {
  const { profile, engine } = template.serving;
  if (profile.hasToolParser === false && !profile.hasReasoningParser) return intervalFor(turn);
  const known = engine.parsesGathered;
  // A description that was learned or changed says nothing of which parser the server has.
  if (!known?.formats.some((name) => name === profile.format)) return undefined;
  if (releaseOf(profile.version ?? "") < releaseOf(known.from)) return undefined;
  return known.mistakesQuotes && spellsMarker(template, body) ? undefined : intervalFor(turn, known.most);
}

/** A model quotes the markers that it has been shown as text. */
function spellsMarker({ format, hasEscapes }: Template, body: JsonObject): boolean {
  const markers = replyMarkersOf(format).flatMap((marker) => (marker.trim().length < MIN_MARKER ? [] : marker.trim()));
  return hasEscapes || escapeFields(body, escaperOf(markers)) !== body;
}
