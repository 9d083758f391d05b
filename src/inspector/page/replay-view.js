/** @import { ReplayInspection } from "../inspection.ts" */
/** @import { Child, View } from "./trace-view.js" */
import { element } from "./dom.js";
import { readAs, readingTitle } from "./output-form.js";
import { additionBlock, delivered, errorSection, outcomeOf, rawText, repairCount, section } from "./trace-view.js";

/**
 * What the proxy would make of pasted output.
 *
 * @param {ReplayInspection} inspection
 * @returns {View}
 */
export function replayView(inspection) {
  const { turns, notes, hints, unread, followUp, error } = inspection;
  /** @type {Child[]} */
  const sections = [
    readingLine(inspection),
    notes.length ? element("p", { className: "notes" }, [notes.join(" ")]) : undefined,
    ...hints.map((hint) => element("p", { className: "hint" }, [hint])),
  ];
  for (const turn of turns) {
    for (const generation of turn.generations) {
      const hangsUp = unread && "the proxy hangs up before the part that is struck out";
      const aside = [generation.route && `${generation.route} route`, hangsUp].filter(Boolean).join(" · ");
      sections.push(section("Model output", aside, rawText(generation, inspection, unread)));
    }
    if (followUp) {
      const rescue = element("p", {}, [`With an origin, the ${followUp.rescue} rescue would ask for the rest here.`]);
      const aside = [followUp.route && `${followUp.route} route`, "not run"].filter(Boolean).join(" · ");
      sections.push(section("Follow-up", aside, [rescue, additionBlock(followUp)]));
    }
    if (turn.finish || turn.reasoning || turn.text) {
      sections.push(section(turn.finish ? "Reply" : "Reply so far", "", [delivered(turn)]));
    }
  }
  if (error) sections.push(errorSection(error.message, error.code));
  const outcome = followUp ? "needs a follow-up" : outcomeOf(inspection);
  return { summary: ["Pasted output", repairCount(inspection), outcome].join(" · "), sections };
}

/**
 * How the text was read, and a button for each other way.
 *
 * @param {ReplayInspection} inspection
 * @returns {HTMLElement}
 */
function readingLine({ reading, otherReadings }) {
  const buttons = otherReadings.map((name) => {
    const button = element("button", {}, [readingTitle(name)]);
    button.addEventListener("click", () => readAs(name));
    return button;
  });
  const taken = element("span", {}, ["Read as: ", element("strong", {}, [readingTitle(reading)])]);
  const offer = buttons.length ? element("small", {}, ["or switch to"]) : undefined;
  return element("p", { className: "reading" }, [taken, offer, ...buttons]);
}
