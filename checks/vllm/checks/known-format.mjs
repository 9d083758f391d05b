// What the proxy has made of a model whose name says nothing, as `/origins` shows it.
import assert from "node:assert/strict";
import { same } from "../judge.mjs";
import { expectTurn, playTurn } from "../play-turn.mjs";
import { SOUND_TURNS } from "../turns.mjs";

async function expectFormat(rig) {
  const { model, write, builtIn, thought } = rig.writer;
  await playTurn(rig, { text: write(SOUND_TURNS.answer) });
  const { origins } = await (await fetch(`${rig.proxy.url}/origins`)).json();
  const format = origins.map(({ profiles }) => profiles[model]).find(Boolean)?.format;
  if (builtIn) return same("the format", format, builtIn);
  assert.ok(format?.extends === "generic", `nothing new was learned: the format is ${JSON.stringify(format)}`);
  same("the think markers", [format.think?.open, format.think?.close], thought);
  assert.ok(format.calls?.length, "no syntax for calls was learned");
  return `learned, with the calls ${JSON.stringify(format.calls)}`;
}

/** The effort may change the template's think markers, so a first turn shows which prompt the model gets. */
async function expectThoughtApart(rig, effort) {
  const { write, asPrompted } = rig.writer;
  const script = { text: write(SOUND_TURNS.answer), request: { reasoning_effort: effort } };
  const { generations } = await playTurn(rig, script);
  const text = asPrompted?.(script.text, generations[0].prompt) ?? script.text;
  expectTurn(await playTurn(rig, { ...script, text }), SOUND_TURNS.answer);
}

/** A family with a description is known by its template, and any other is learned from it. */
export function* knowsFormat() {
  yield ["from the template", expectFormat];
  for (const effort of ["low", "medium", "high"])
    yield [`at ${effort} effort`, (rig) => expectThoughtApart(rig, effort)];
}
