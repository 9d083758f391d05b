/** @import { RequestExample, RunInspection } from "../inspection.ts" */
import { byId, element } from "./dom.js";
import { OWN, setUpExampleList } from "./example-list.js";
import { findMember, withMember } from "./json-text.js";
import { clientKey } from "./key.js";
import { ask } from "./server.js";

/** @typedef {{ id: string, format: string }} Model */

const exampleSelect = byId("request-example", HTMLSelectElement);
const apiSelect = byId("api", HTMLSelectElement);
const modelSelect = byId("model", HTMLSelectElement);
const bodyInput = byId("request", HTMLTextAreaElement);

/** @type {RequestExample[]} */
let examples = [];
/** @type {Model[]} */
let models = [];
/** Settles once the models are known for the key as it now stands. */
let listing = Promise.resolve();

/**
 * Fills the form, and keeps its fields in step with each other.
 *
 * @param {RequestExample[]} offered
 * @returns {void}
 */
export function setUpRequestForm(offered) {
  examples = offered;
  showExamples(bodyInput.value ? OWN : "0");
  setUpExampleList(exampleSelect, bodyInput, [apiSelect], (entry) => [
    JSON.stringify(examples[Number(entry)]?.request, null, 2),
  ]);
  showModels();
  listing = listModels();
  clientKey.input.addEventListener("change", () => {
    listing = listModels();
  });
  exampleSelect.addEventListener("change", fitModel);
  modelSelect.addEventListener("change", () => setModel(modelSelect.value));
  bodyInput.addEventListener("input", showModels);
}

/**
 * Runs the request that the form holds.
 *
 * @param {AbortSignal} signal
 * @returns {Promise<RunInspection>}
 */
export async function runRequest(signal) {
  await listing;
  if (!models.length) await listModels();
  const path = apiSelect.value ? `inspector/run?api=${apiSelect.value}` : "inspector/run";
  return clientKey.ask(path, { body: bodyInput.value, signal });
}

/**
 * A failure is not shown here: running a request meets it too, and shows it.
 *
 * @returns {Promise<void>}
 */
async function listModels() {
  const offered = clientKey.key;
  /** @type {{ data: Model[] }} */
  const list = await ask("v1/models", { key: offered }).catch(() => ({ data: [] }));
  models = list.data;
  if (models.length && !offered) clientKey.input.placeholder = "This proxy needs none";
  showExamples(exampleSelect.value);
  fitModel();
}

/**
 * @param {string} selected
 * @returns {void}
 */
function showExamples(selected) {
  const options = examples.map(({ title }, index) => new Option(title, String(index)));
  const ordinary = options.filter((_, index) => !examples[index]?.needsDemo);
  const faults = options.filter((_, index) => examples[index]?.needsDemo && isServed(examples[index].request.model));
  const demo = Object.assign(element("optgroup", {}, faults), { label: "Faults that the demo origin replays" });
  exampleSelect.replaceChildren(new Option("Your own request", OWN), ...ordinary, ...(faults.length ? [demo] : []));
  exampleSelect.value = selected;
}

/**
 * Gives an example a model that is really served, gpt-oss if there is one. The user's own request is left alone.
 *
 * @returns {void}
 */
function fitModel() {
  const best = models.find(({ format }) => format === "harmony") ?? models[0];
  const isFitting = exampleSelect.value === OWN || namedModel();
  // The list may arrive just as the user has selected the example, to paste over it.
  const isSelected = bodyInput.selectionEnd - bodyInput.selectionStart === bodyInput.value.length;
  if (best && !isFitting) setModel(best.id);
  if (isSelected) bodyInput.setSelectionRange(0, bodyInput.value.length);
  showModels();
}

/** @returns {void} */
function showModels() {
  const named = namedModel();
  const options = models.map(({ id }) => new Option(id, id, false, id === named?.id));
  if (!named) options.unshift(new Option("As in the body", ""));
  modelSelect.replaceChildren(...options);
}

/**
 * @param {string} id
 * @returns {void}
 */
function setModel(id) {
  if (id) bodyInput.value = withMember(bodyInput.value, "model", id);
}

/**
 * The served model that the body names, if it names one.
 *
 * @returns {Model | undefined}
 */
function namedModel() {
  const written = findMember(bodyInput.value, "model")?.text;
  return models.find(({ id }) => JSON.stringify(id) === written);
}

/**
 * @param {unknown} name
 * @returns {boolean}
 */
function isServed(name) {
  return models.some(({ id }) => id === name);
}
