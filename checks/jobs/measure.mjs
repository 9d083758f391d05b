// Turns what the engine saw of a job into figures.

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const prefillOf = (generations) =>
  sum(generations.map(({ promptTokens, cachedTokens }) => promptTokens - cachedTokens));

/** Over all prompts: how many earlier thoughts were `seen`, `of` those that were written and that `counts`. */
function thoughtsIn(steps, counts) {
  const found = steps.flatMap((step, index) =>
    steps
      .slice(0, index)
      .filter((earlier) => earlier.thinks && counts(earlier, step))
      .map(({ mark }) => step.prompt.includes(mark)),
  );
  return { seen: found.filter(Boolean).length, of: found.length };
}

/** Each place where a prompt does not go on from the last prompt and its output. */
function departuresIn(steps) {
  return steps.slice(1).flatMap(({ prompt, question }, index) => {
    const last = steps[index];
    const before = last.prompt + last.output;
    const at = before.split("").findIndex((char, place) => char !== prompt[place]);
    if (at < 0) return [];
    const [was, is] = [before, prompt].map((text) => text.slice(Math.max(0, at - 40), at + 80));
    return [{ step: index + 2, inPrompt: at < last.prompt.length, atQuestion: question !== last.question, was, is }];
  });
}

/** The figures of a job that `model` has just played. */
export function measure(job, { generations, samples }) {
  const steps = generations.map((generation, index) => ({ ...job.turns[index], ...generation }));
  const lastPrompt = steps.at(-1).prompt;
  return {
    prefilled: prefillOf(generations),
    prefilledForSamples: prefillOf(samples),
    lastPromptTokens: steps.at(-1).promptTokens,
    alwaysThinks: steps.every(({ thinks }) => thinks),
    ownThoughts: thoughtsIn(steps, (earlier, step) => earlier.question === step.question),
    olderThoughts: thoughtsIn(steps, (earlier, step) => earlier.question !== step.question),
    reminders: { seen: job.reminders.filter((text) => lastPrompt.includes(text)).length, of: job.reminders.length },
    departures: departuresIn(steps),
  };
}

/** What is wrong with the proxy's figures. `keepsAll` says that the template can keep thoughts past a question. */
export function faultsOf({ alwaysThinks, ownThoughts, olderThoughts, reminders, departures }, keepsAll) {
  const lacks = ({ seen, of }) => seen < of;
  const changes = departures.filter(({ inPrompt, atQuestion }) => inPrompt && (keepsAll || !atQuestion));
  return [
    !alwaysThinks && "a prompt does not open a thought",
    lacks(ownThoughts) && "thoughts for the open question are lost",
    keepsAll && lacks(olderThoughts) && "thoughts for earlier questions are lost",
    lacks(reminders) && "reminders are lost",
    changes.length > 0 && `these prompts do not begin with the last: ${changes.map(({ step }) => step).join(", ")}`,
  ].filter(Boolean);
}
