/** @import { Capture, GenerationTrace, Inspection, RunInspection, TurnTrace } from "../inspection.ts" */
/** @import { Child, View } from "./trace-view.js" */
import { element } from "./dom.js";
import { indented } from "./json-text.js";
import { markedText } from "./marked-text.js";
import {
  additionBlock,
  counted,
  delivered,
  errorSection,
  outcomeOf,
  rawText,
  repairCount,
  section,
  textBlock,
} from "./trace-view.js";

const API_NAMES = { chat: "Chat Completions", responses: "Responses", messages: "Messages" };

/**
 * What became of a request.
 *
 * @param {RunInspection} inspection
 * @returns {View}
 */
export function runView(inspection) {
  const { api, replyText = "", error } = inspection;
  const { summary, sections } = turnsView(inspection);
  return {
    summary: `${API_NAMES[api]} · ${summary}`,
    sections: [...sections, error ? undefined : wireReply(API_NAMES[api], replyText)],
  };
}

/**
 * What became of a client's turn that was kept.
 *
 * @param {Capture} capture
 * @returns {View}
 */
export function captureView(capture) {
  const { summary, sections } = turnsView(capture);
  const { route, mode } = capture.line;
  const title = "Its line in the log";
  const note =
    "This turn was observed: the client got the server's own reply. Below is what the proxy would have done.";
  return {
    summary: `${route} · ${summary}`,
    sections: [
      mode === "observed" ? element("p", { className: "hint" }, [note]) : undefined,
      ...sections,
      element("details", {}, [
        element("summary", {}, [title]),
        textBlock(title, [indented(JSON.stringify(capture.line))]),
      ]),
    ],
  };
}

/**
 * @param {Inspection} inspection
 * @returns {View}
 */
function turnsView(inspection) {
  const { prompt = "", turns, error } = inspection;
  const kind = turns[0]?.generations[0]?.route === "chat" ? "as sent to the origin, which renders it" : "as rendered";
  const promptAside = `${kind}; ${prompt.length.toLocaleString("en")} characters`;
  /** @type {Child[]} */
  const sections = [section("Prompt", promptAside, [textBlock("Prompt", [markedText(prompt)])])];
  for (const [choice, turn] of turns.entries()) {
    const prefix = turns.length > 1 ? `Choice ${choice + 1} · ` : "";
    for (const [index, generation] of turn.generations.entries()) {
      const asked = index ? [additionBlock(generation), element("h3", {}, ["What the model wrote"])] : [];
      const body = [...asked, ...rawText(generation, inspection)];
      sections.push(section(`${prefix}Generation ${index + 1}`, purposeOf(generation), body));
    }
    if (turn.finish) sections.push(section(`${prefix}Reply`, usageOf(turn), [delivered(turn)]));
  }
  if (error) sections.push(errorSection(error.message, `HTTP ${error.status} · ${error.code}`));
  const generations = turns.flatMap((turn) => turn.generations).length;
  const facts = [counted(generations, "generation"), repairCount(inspection), outcomeOf(inspection)];
  return { summary: facts.join(" · "), sections };
}

/**
 * @param {GenerationTrace} generation
 * @returns {string}
 */
function purposeOf({ origin, route, rescue }) {
  return [rescue && `for the ${rescue} rescue`, route && `${route} route`, origin].filter(Boolean).join(" · ");
}

/**
 * @param {TurnTrace} turn
 * @returns {string}
 */
function usageOf({ finish }) {
  if (!finish) return "";
  const { input, cached, output, reasoning } = finish.usage;
  return `${input} tokens in (${cached} cached), ${output} out (${reasoning} reasoning)`;
}

/**
 * @param {string} api
 * @param {string} json
 * @returns {HTMLElement}
 */
function wireReply(api, json) {
  const title = `The reply as ${api} JSON`;
  return element("details", {}, [element("summary", {}, [title]), textBlock(title, [indented(json)])]);
}
