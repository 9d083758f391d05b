const OPENING = "<|start|>assistant";

/** What a model that always writes `output` has left to write after a prompt. Throws if the prompt has strayed from it. */
export function restOf(output, prompt) {
  const begun = prompt.slice(prompt.indexOf(OPENING) + OPENING.length);
  if (!output.startsWith(begun)) throw new Error(`The prompt strayed from the output: ${begun}`);
  return output.slice(begun.length);
}
