// Has one client do the job once, from an empty cache.
import assert from "node:assert/strict";
import { Sandbox } from "../clients/sandbox.mjs";
import { converse } from "./clients.mjs";
import { prepareJob } from "./job.mjs";
import { measure } from "./measure.mjs";

/** Plays the job on `server`, which the client reaches at `url`. Gives its figures, or throws if it was not done. */
export async function playJob({ model, writer, emptyCache }, url, { client, reminds }) {
  const sandbox = new Sandbox();
  try {
    const job = prepareJob(sandbox.project, client, { reminds });
    await emptyCache();
    model.play((generation, position) => {
      const turn = job.turns[position] ?? { content: "The script has ended." };
      // Each of these templates opens the thought itself, unless thinking is off.
      generation.thinks = generation.prompt.trimEnd().endsWith(writer.thought[0]);
      generation.output = writer.write(generation.thinks ? turn : { ...turn, reasoning: undefined });
      return { text: generation.output };
    });
    const answers = await converse(client, sandbox, { url, model: writer.model, questions: job.questions });
    assert.deepEqual(answers, job.answers);
    assert.equal(model.generations.length, job.turns.length, "each turn must take one generation");
    job.assertDone();
    return measure(job, model);
  } finally {
    sandbox.close();
  }
}
