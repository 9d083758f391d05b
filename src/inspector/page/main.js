/** @import { Examples } from "../inspection.ts" */
/** @import { View } from "./trace-view.js" */
import { byId, element } from "./dom.js";
import { keyInput } from "./key.js";
import { replayOutput, setUpOutputForm } from "./output-form.js";
import { replayView } from "./replay-view.js";
import { runRequest, setUpRequestForm } from "./request-form.js";
import { runView } from "./run-view.js";
import { ask, Failure } from "./server.js";
import { failureView } from "./trace-view.js";

const requestForm = byId("request-form", HTMLFormElement);
const outputForm = byId("output-form", HTMLFormElement);
const cancelButton = byId("cancel", HTMLButtonElement);
const status = byId("status", HTMLParagraphElement);
const trace = byId("trace", HTMLDivElement);

let running = new AbortController();

/**
 * @param {HTMLFormElement} form
 * @param {(signal: AbortSignal) => Promise<View>} inspect
 * @returns {void}
 */
function onSubmit(form, inspect) {
  // The key is shared by both forms, and stands in neither.
  keyInput.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !form.hidden) form.requestSubmit();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    running.abort();
    running = new AbortController();
    const { signal } = running;
    setStatus("Running…", true);
    const view = await inspect(signal).catch(viewOfError);
    if (!signal.aborted) show(view);
  });
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function viewOfError(error) {
  return error instanceof Failure ? failureView(error.message, error.code) : failureView(String(error));
}

/**
 * @param {View} view
 * @returns {void}
 */
function show({ summary, sections }) {
  trace.replaceChildren(element("div", {}, sections));
  setStatus(summary, false);
  // A prompt's end is where the model takes over, and what differs from one turn to the next.
  const prompt = trace.querySelector('[aria-label="Prompt"]');
  prompt?.scrollTo(0, prompt.scrollHeight);
  if (prompt?.scrollTop) prompt.parentElement?.querySelector("small")?.append(", scrolled to the end");
  // On a phone the trace is below the form, out of sight.
  const { top } = status.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) status.scrollIntoView();
}

/**
 * @param {string} text
 * @param {boolean} isBusy
 * @returns {void}
 */
function setStatus(text, isBusy) {
  status.textContent = text;
  trace.ariaBusy = String(isBusy);
  // A button that vanishes would take the keyboard's place in the page with it.
  if (!isBusy && document.activeElement === cancelButton) requestForm.querySelector("button")?.focus();
  cancelButton.hidden = !isBusy;
}

onSubmit(requestForm, (signal) => runRequest(signal).then(runView));
onSubmit(outputForm, (signal) => replayOutput(signal).then(replayView));

cancelButton.addEventListener("click", () => {
  running.abort();
  setStatus("Cancelled.", false);
});

byId("modes", HTMLFieldSetElement).addEventListener("change", ({ target }) => {
  const isRequest = target instanceof HTMLInputElement && target.value === "request";
  requestForm.hidden = !isRequest;
  outputForm.hidden = isRequest;
});

try {
  /** @type {Examples} */
  const examples = await ask("inspector/examples");
  setUpRequestForm(examples.requests);
  setUpOutputForm(examples);
} catch (error) {
  show(viewOfError(error));
}
