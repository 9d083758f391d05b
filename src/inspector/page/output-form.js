/** @import { Examples, ReadingName, ReplayInspection } from "../inspection.ts" */
import { byId, onReplace } from "./dom.js";
import { OWN, setUpExampleList } from "./example-list.js";
import { clientKey } from "./key.js";

const exampleSelect = byId("output-example", HTMLSelectElement);
const textInput = byId("output", HTMLTextAreaElement);
const readingSelect = byId("reading", HTMLSelectElement);
const toolsInput = byId("tools", HTMLTextAreaElement);
const choiceInput = byId("tool-choice", HTMLInputElement);
const formatSelect = byId("format", HTMLSelectElement);
const routeSelect = byId("route", HTMLSelectElement);
const finishSelect = byId("finish", HTMLSelectElement);

/**
 * Offers the examples and the formats.
 *
 * @param {Examples} examples
 * @returns {void}
 */
export function setUpOutputForm({ outputs, formats }) {
  const options = outputs.map(({ title }, index) => new Option(title, String(index)));
  exampleSelect.replaceChildren(new Option("Your own output", OWN), ...options);
  formatSelect.append(...formats.map(({ name, title }) => new Option(`${name}: ${title}`, name)));
  const settings = [toolsInput, choiceInput, finishSelect, formatSelect, routeSelect, readingSelect];
  setUpExampleList(exampleSelect, textInput, settings, (entry) => {
    const {
      text = "",
      tools = "",
      toolChoice = "",
      finish = "",
      format = "",
      route = "",
    } = outputs[Number(entry)] ?? {};
    return [text, tools, toolChoice, finish, format, route];
  });
  // A reading that was chosen for one paste may not fit the next.
  onReplace(textInput, () => {
    readingSelect.value = "";
  });
}

/**
 * Replays the output that the form holds.
 *
 * @param {AbortSignal} signal
 * @returns {Promise<ReplayInspection>}
 */
export function replayOutput(signal) {
  const body = JSON.stringify({
    text: textInput.value,
    reading: readingSelect.value || undefined,
    tools: toolsInput.value,
    tool_choice: choiceInput.value,
    format: formatSelect.value || undefined,
    route: routeSelect.value || undefined,
    finish: finishSelect.value || undefined,
  });
  return clientKey.ask("inspector/replay", { body, signal });
}

/**
 * What the form calls a reading.
 *
 * @param {ReadingName} name
 * @returns {string}
 */
export function readingTitle(name) {
  return [...readingSelect.options].find(({ value }) => value === name)?.text ?? name;
}

/**
 * Replays the output under another reading.
 *
 * @param {ReadingName} name
 * @returns {void}
 */
export function readAs(name) {
  readingSelect.value = name;
  // The button that was pressed is about to be replaced.
  readingSelect.focus({ preventScroll: true });
  readingSelect.form?.requestSubmit();
}
