// The parts that the views of a run and of pasted output share.
/** @import { GenerationTrace, Inspection, TurnTrace } from "../inspection.ts" */
/** @import { RepairName } from "../../turn/repairs.ts" */
import { element } from "./dom.js";
import { markedText } from "./marked-text.js";

/** @typedef {Node | string | undefined} Child */
/** @typedef {{ summary: string, sections: Child[] }} View */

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
export function rawText({ spans }, { explanations }, unread = "") {
  /** @type {(name: RepairName) => HTMLElement} */
  const marker = (name) => {
    const { isRescue, text } = explanations[name] ?? {};
    return element("mark", { className: isRescue ? "repair rescue" : "repair", title: text }, [name]);
  };
  const parts = spans.map((span) => ("text" in span ? markedText(span.text) : marker(span.repair)));
  const nothing = spans.some((span) => "text" in span) ? undefined : element("i", {}, ["no text"]);
  const rest = unread ? element("s", {}, [markedText(unread)]) : undefined;
  const names = new Set(spans.flatMap((span) => ("repair" in span ? [span.repair] : [])));
  /** @type {(name: RepairName) => HTMLElement[]} */
  const problemsOf = (name) =>
    spans.flatMap((span) =>
      "repair" in span && span.repair === name && span.problem
        ? [element("span", { className: "problem" }, [span.problem])]
        : [],
    );
  const legend = [...names].flatMap((name) => [
    element("dt", {}, [marker(name)]),
    element("dd", {}, [...problemsOf(name), explanations[name]?.text]),
  ]);
  return [
    textBlock("Raw text", [nothing, ...parts, rest]),
    names.size ? element("dl", { className: "legend" }, legend) : undefined,
  ];
}

/**
 * What is new in a follow-up's prompt, with a little of the rest around it.
 *
 * @param {Pick<GenerationTrace, "route" | "addition">} generation
 * @returns {HTMLElement}
 */
export function additionBlock({ route, addition }) {
  const subject = route === "chat" ? "request" : "prompt";
  if (!addition) return element("p", { className: "notes" }, [`Its ${subject} is the same as the last one.`]);
  const { before, text, after } = addition;
  const parts = [markedText(before), element("ins", {}, [markedText(text)]), markedText(after)];
  return element("div", { className: "change" }, [
    element("h3", {}, [`Its ${subject}, with what it adds to the last one highlighted`]),
    textBlock("The new part of the prompt", parts),
  ]);
}

/**
 * @param {TurnTrace} turn
 * @returns {HTMLElement}
 */
export function delivered({ reasoning, text, calls, finish }) {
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
 * @param {string} message
 * @param {string} aside
 * @returns {HTMLElement}
 */
export function errorSection(message, aside) {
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
export function section(title, aside, body) {
  return element("section", {}, [element("h2", {}, [title, " ", element("small", {}, [aside])]), ...body]);
}

/**
 * Long text scrolls, so the keyboard must be able to reach it.
 *
 * @param {string} label
 * @param {Child[]} parts
 * @returns {HTMLElement}
 */
export function textBlock(label, parts) {
  return element("pre", { tabIndex: 0, role: "group", ariaLabel: label }, parts);
}

/**
 * @param {Inspection} inspection
 * @returns {string}
 */
export function repairCount({ explanations }) {
  return counted(Object.keys(explanations).length, "repair");
}

/**
 * @param {Inspection} inspection
 * @returns {string}
 */
export function outcomeOf({ turns, error }) {
  if (error) return `failed: ${error.code}`;
  return [...new Set(turns.map(({ finish }) => finish?.reason))].join(", ");
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${count || "no"} ${noun}s`;
}
