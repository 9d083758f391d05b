/** @import { Examples } from "../inspection.ts" */
/** @import { View } from "./trace-view.js" */
import { addressOf } from "./address.js";
import { byId, element } from "./dom.js";
import { clientKey, operatorKey } from "./key.js";
import { replayOutput, setUpOutputForm } from "./output-form.js";
import { replayView } from "./replay-view.js";
import { runRequest, setUpRequestForm } from "./request-form.js";
import { captureView, runView } from "./run-view.js";
import { ask, Failure } from "./server.js";
import { failureView } from "./trace-view.js";
import { showTraffic } from "./traffic.js";

const requestForm = byId("request-form", HTMLFormElement);
const outputForm = byId("output-form", HTMLFormElement);
const captureForm = byId("capture-form", HTMLFormElement);
const requestId = byId("request-id", HTMLInputElement);
const modes = byId("modes", HTMLFieldSetElement);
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
  // The key is shared by the forms, and stands in none.
  clientKey.input.addEventListener("keydown", (event) => {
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

/** @returns {string} The request id, which may have been pasted with the rest of its line. */
function pastedId() {
  return /req_[\da-f]{32}/i.exec(requestId.value)?.[0] ?? "none";
}

/**
 * @param {string} mode
 * @returns {void}
 */
function setMode(mode) {
  for (const input of modes.querySelectorAll("input")) input.checked = input.value === mode;
  for (const form of [requestForm, outputForm, captureForm]) form.hidden = form.id !== `${mode}-form`;
  byId("key-field", HTMLDivElement).hidden = mode === "capture";
}

/** @returns {void} Shows what the address names: `#traffic`, a captured turn's request id, or else the inspector. */
function followAddress() {
  const name = location.hash.slice(1).toLowerCase();
  const shown = name === "traffic" ? name : "inspector";
  for (const view of ["inspector", "traffic"]) {
    byId(`${view}-view`, HTMLElement).hidden = view !== shown;
    Object.assign(byId(`to-${view}`, HTMLAnchorElement), {
      href: addressOf(view),
      ariaCurrent: view === shown ? "page" : null,
    });
  }
  document.title = `harmony-edge ${shown}`;
  // There is one field for the operator's key, so that it is typed once.
  byId(shown === "traffic" ? "traffic-form" : "capture-form", HTMLFormElement).prepend(
    byId("operator-field", HTMLDivElement),
  );
  showTraffic(shown === "traffic");
  if (!name.startsWith("req_")) return;
  setMode("capture");
  requestId.value = name;
  captureForm.requestSubmit();
}

onSubmit(requestForm, (signal) => runRequest(signal).then(runView));
onSubmit(outputForm, (signal) => replayOutput(signal).then(replayView));
onSubmit(captureForm, (signal) =>
  operatorKey.ask(`traffic/captures/${encodeURIComponent(pastedId())}`, { signal }).then(captureView),
);

cancelButton.addEventListener("click", () => {
  running.abort();
  // The last run's trace is still there, dimmed, and would pass for this one's.
  show({ summary: "Cancelled.", sections: [element("p", { className: "empty" }, ["The run was cancelled."])] });
});

modes.addEventListener("change", ({ target }) => target instanceof HTMLInputElement && setMode(target.value));
addEventListener("hashchange", followAddress);
followAddress();

try {
  /** @type {Examples} */
  const examples = await ask("inspector/examples");
  setUpRequestForm(examples.requests);
  setUpOutputForm(examples);
} catch (error) {
  show(viewOfError(error));
}
