import { answer, think } from "./harmony.ts";

/** A turn in which every word is different, so that any loss or repeat shows. */
export function storyFor(topic) {
  const reasoning = `Plan ${topic}.`;
  const content = Array.from({ length: 40 }, (_, n) => `${topic}·${n}`).join(" ");
  return { reasoning, content, output: think(reasoning) + answer(content) };
}
