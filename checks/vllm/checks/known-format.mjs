// What the proxy has made of a model whose name says nothing, as `/origins` shows it.
import assert from "node:assert/strict";
import { same } from "../judge.mjs";
import { playTurn } from "../play-turn.mjs";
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

/** A family with a description is known by its template, and any other is learned from it. */
export const knowsFormat = () => [["from the template", expectFormat]];
