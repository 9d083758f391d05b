/** @import { GenerationTrace, RunInspection, TurnTrace } from "../inspection.ts" */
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
  const { api, prompt = "", turns, replyText = "", error } = inspection;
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
  else sections.push(wireReply(API_NAMES[api], replyText));
  const generations = turns.flatMap((turn) => turn.generations).length;
  const facts = [API_NAMES[api], counted(generations, "generation"), repairCount(inspection), outcomeOf(inspection)];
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
