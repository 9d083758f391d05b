// Decides whose a paste's backslashes are, by parsing it both ways.
import type { Format } from "../families/index.ts";
import { parseJson } from "../json/json-text.ts";
import type { Piece } from "../turn/piece.ts";
import type { RepairName } from "../turn/repairs.ts";
import { couldBeEscaped, signsOfEscapes } from "./bare-escapes.ts";
import { callsIn, detectFormat, piecesOf } from "./detect-format.ts";

export interface Verdict {
  /** Whether the backslashes are taken for a log's. */
  isEscaped: boolean;
  isDoubtful: boolean;
  /** Whether the text needs more repairs with them than without. */
  savesRepairs: boolean;
}

/** These say that markup was understood, so they count against no reading. */
const RECOGNITIONS: RepairName[] = ["think_tags", "leaked_call", "leaked_harmony"];

/** Prefers the text that needs fewer repairs. Only if they need as many do the backslashes' looks decide. */
export function weighEscapes(written: string, undone: string, named: Format | undefined): Verdict {
  if (!couldBeEscaped(written)) return { isEscaped: false, isDoubtful: false, savesRepairs: false };
  const signs = signsOfEscapes(written);
  const [kept, without] = [trialOf(written, named), trialOf(undone, named)];
  // A call that is not seen at all needs no repair, and is no better for that.
  const gain = without.calls - kept.calls || kept.repairs - without.repairs;
  if (!gain) return { isEscaped: signs.isEscaped, isDoubtful: !signs.isClear, savesRepairs: false };
  const isEscaped = gain > 0;
  return { isEscaped, isDoubtful: signs.isClear && signs.isEscaped !== isEscaped, savesRepairs: isEscaped };
}

function trialOf(text: string, named: Format | undefined): { calls: number; repairs: number } {
  const pieces = piecesOf(named ?? detectFormat(text), text);
  const repairs = pieces.filter((piece) => piece.type === "repair" && !RECOGNITIONS.includes(piece.name));
  // Some readers mend a call's JSON and report nothing, and arguments that are pasted alone are read as an answer.
  const broken = bodiesIn(pieces).filter((body) => /^\s*[{[]/.test(body) && parseJson(body) === undefined);
  return {
    calls: callsIn(pieces).filter((call) => call.arguments !== undefined).length,
    repairs: repairs.length + broken.length,
  };
}

/** Each answer, and each call's arguments as they were written. */
function bodiesIn(pieces: Piece[]): string[] {
  const bodies = [""];
  for (const piece of pieces) {
    if (piece.type === "open") bodies.push("");
    else if (piece.type === "text" || piece.type === "arguments") bodies[bodies.length - 1] += piece.text;
  }
  return bodies;
}
