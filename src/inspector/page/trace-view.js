/** @import { GenerationTrace, Inspection, PromptChange, ReplayInspection, RunInspection, TurnTrace } from "../inspection.ts" */
/** @import { RepairName } from "../../turn/repairs.ts" */
import { element } from "./dom.js";
import { markedText } from "./marked-text.js";

/** @typedef {Node | string | undefined} Child */
/** @typedef {{ summary: string, sections: Child[] }} View */

const API_NAMES = { chat: "Chat Completions", responses: "Responses", messages: "Messages" };
/** How many characters of the first prompt are shown on either side of a change. */
const CONTEXT = 80;

/**
 * What became of a request.
 *
 * @param {RunInspection} inspection
 * @returns {View}
 */
export function runView(inspection) {
  const { api, prompt = "", turns, reply, error } = inspection;
  const isChatBody = prompt.startsWith("{");
  const kind = isChatBody ? "as sent to the origin, which renders it" : "as rendered";
  const promptAside = `${kind}; ${prompt.length.toLocaleString("en")} characters`;
  /** @type {Child[]} */
  const sections = [section("Prompt", promptAside, [textBlock("Prompt", [markedText(prompt)])])];
  for (const [choice, turn] of turns.entries()) {
    const prefix = turns.length > 1 ? `Choice ${choice + 1} · ` : "";
    for (const [index, generation] of turn.generations.entries()) {
      const change = changeBlock(generation.change, prompt);
      const body = [change, change && element("h3", {}, ["What the model wrote"]), ...rawText(generation, inspection)];
      sections.push(section(`${prefix}Generation ${index + 1}`, generation.origin, body));
    }
    if (turn.finish) sections.push(section(`${prefix}Reply`, usageOf(turn), [delivered(turn)]));
  }
  if (error) sections.push(errorSection(error.message, `HTTP ${error.status} · ${error.code}`));
  else sections.push(wireReply(API_NAMES[api], reply));
  const generations = turns.flatMap((turn) => turn.generations).length;
  const facts = [API_NAMES[api], counted(generations, "generation"), repairCount(inspection), outcomeOf(inspection)];
  return { summary: facts.join(" · "), sections };
}

/**
 * What the proxy would make of pasted output.
 *
 * @param {ReplayInspection} inspection
 * @returns {View}
 */
export function replayView(inspection) {
  const { turns, notes, unread, followUp, error } = inspection;
  /** @type {Child[]} */
  const sections = [notes.length ? element("p", { className: "notes" }, [notes.join(" ")]) : undefined];
  for (const turn of turns) {
    const aside = unread ? "the proxy hangs up before the part that is struck out" : "";
    for (const generation of turn.generations) {
      sections.push(section("Model output", aside, rawText(generation, inspection, unread)));
    }
    if (followUp) {
      const rescue = element("p", {}, [`With an origin, the ${followUp.rescue} rescue would ask for the rest here.`]);
      sections.push(section("Follow-up", "not run", [rescue, changeBlock(followUp.change, "")]));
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
 * A failure that left nothing to trace.
 *
 * @param {string} message
 * @param {string} [code]
 * @returns {View}
 */
export function failureView(message, code = "") {
  return { summary: code ? `Failed: ${code}` : "Failed", sections: [errorSection(message, code)] };
}

/**
 * The model's text with a marker for each repair, and then what the markers mean.
 *
 * @param {GenerationTrace} generation
 * @param {Inspection} inspection
 * @returns {Child[]}
 */
function rawText({ spans }, { explanations }, unread = "") {
  /** @type {(name: RepairName) => HTMLElement} */
  const marker = (name) => {
    const { isRescue, text } = explanations[name] ?? {};
    return element("mark", { className: isRescue ? "repair rescue" : "repair", title: text }, [name]);
  };
  const parts = spans.map((span) => ("text" in span ? markedText(span.text) : marker(span.repair)));
  const nothing = spans.some((span) => "text" in span) ? undefined : element("i", {}, ["no text"]);
  const rest = unread ? element("s", {}, [markedText(unread)]) : undefined;
  const names = new Set(spans.flatMap((span) => ("repair" in span ? [span.repair] : [])));
  const legend = [...names].flatMap((name) => [
    element("dt", {}, [marker(name)]),
    element("dd", {}, [explanations[name]?.text]),
  ]);
  return [
    textBlock("Raw text", [nothing, ...parts, rest]),
    names.size ? element("dl", { className: "legend" }, legend) : undefined,
  ];
}

/**
 * What is new in a later prompt, with a little of the first one around it.
 *
 * @param {PromptChange | undefined} change
 * @param {string} first
 * @returns {Child}
 */
function changeBlock(change, first) {
  if (!change) return undefined;
  const { from, to, text } = change;
  const before = `…${first.slice(Math.max(0, from - CONTEXT), from)}`;
  const after = first.slice(to, to + CONTEXT) + (to + CONTEXT < first.length ? "…" : "");
  const parts = [markedText(before), element("ins", {}, [markedText(text)]), markedText(after)];
  return element("div", { className: "change" }, [
    element("h3", {}, ["Its prompt, with what is new highlighted"]),
    textBlock("The new part of the prompt", parts),
  ]);
}

/**
 * @param {TurnTrace} turn
 * @returns {HTMLElement}
 */
function delivered({ reasoning, text, calls, finish }) {
  const rows = [
    ["reasoning", reasoning],
    ["answer", text],
    ...calls.map((call) => ["call", `${call.name} ${call.arguments}`]),
    ["finish", finish?.reason],
  ];
  const cells = rows.flatMap(([name, value]) =>
    value ? [element("dt", {}, [name]), element("dd", { className: name }, [value])] : [],
  );
  return element("dl", { className: "delivered" }, cells);
}

/**
 * @param {string} api
 * @param {unknown} reply
 * @returns {HTMLElement}
 */
function wireReply(api, reply) {
  const title = `The reply as ${api} JSON`;
  return element("details", {}, [element("summary", {}, [title]), textBlock(title, [JSON.stringify(reply, null, 2)])]);
}

/**
 * @param {string} message
 * @param {string} aside
 * @returns {HTMLElement}
 */
function errorSection(message, aside) {
  const made = section("Error", aside, [element("p", { role: "alert" }, [message])]);
  made.className = "error";
  return made;
}

/**
 * @param {string} title
 * @param {string} aside
 * @param {Child[]} body
 * @returns {HTMLElement}
 */
function section(title, aside, body) {
  return element("section", {}, [element("h2", {}, [title, " ", element("small", {}, [aside])]), ...body]);
}

/**
 * Long text scrolls, so the keyboard must be able to reach it.
 *
 * @param {string} label
 * @param {Child[]} parts
 * @returns {HTMLElement}
 */
function textBlock(label, parts) {
  return element("pre", { tabIndex: 0, role: "group", ariaLabel: label }, parts);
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
 * @param {Inspection} inspection
 * @returns {string}
 */
function repairCount({ explanations }) {
  return counted(Object.keys(explanations).length, "repair");
}

/**
 * @param {Inspection} inspection
 * @returns {string}
 */
function outcomeOf({ turns, error }) {
  if (error) return `failed: ${error.code}`;
  return [...new Set(turns.map(({ finish }) => finish?.reason))].join(", ");
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${count || "no"} ${noun}s`;
}
