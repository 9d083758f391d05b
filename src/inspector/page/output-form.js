/** @import { OutputExample, ReplayInspection } from "../inspection.ts" */
import { byId } from "./dom.js";
import { ask } from "./server.js";

const exampleSelect = byId("output-example", HTMLSelectElement);
const textInput = byId("output", HTMLTextAreaElement);
const verbatimBox = byId("verbatim", HTMLInputElement);
const toolsInput = byId("tools", HTMLTextAreaElement);
const choiceInput = byId("tool-choice", HTMLInputElement);
const dialectSelect = byId("dialect", HTMLSelectElement);
const finishSelect = byId("finish", HTMLSelectElement);

/**
 * Offers the examples. The form starts empty, so that no example's tools are applied to what the user pastes.
 *
 * @param {OutputExample[]} examples
 * @returns {void}
 */
export function setUpOutputForm(examples) {
  const options = examples.map(({ title }) => new Option(title));
  exampleSelect.replaceChildren(new Option("Your own output"), ...options);
  exampleSelect.addEventListener("change", () => {
    const example = examples[exampleSelect.selectedIndex - 1];
    textInput.value = example?.text ?? "";
    toolsInput.value = example?.tools ?? "";
    choiceInput.value = example?.toolChoice ?? "";
    finishSelect.value = example?.finish ?? "stop";
    dialectSelect.value = "";
    verbatimBox.checked = false;
  });
  textInput.addEventListener("input", () => {
    exampleSelect.selectedIndex = 0;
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
    verbatim: verbatimBox.checked,
    tools: toolsInput.value,
    tool_choice: choiceInput.value,
    dialect: dialectSelect.value || undefined,
    finish: finishSelect.value,
  });
  return ask("inspector/replay", { body, signal });
}
