import { ASSISTANT, headerOf } from "../../harmony/render.ts";
import { CALL, CHANNEL, CONSTRAIN, END, MESSAGE, RETURN, START } from "../../harmony/tokens.ts";
import type { Ask, Play } from "../scripted/script.ts";
import { sampleValue } from "./sample-value.ts";
import { answerOf, chosenTool, cityOf, faultOf, reasoningOf, type Scene } from "./scene.ts";

const NEXT = END + ASSISTANT;
const FINAL = headerOf({ kind: "answer" });
const TOKENS_BEFORE_BREAK = 24;

/** What the demo's gpt-oss writes: a turn with the chosen fault, or the rest of one that the proxy has opened. */
export function playHarmony({ prompt, body }: Ask): Play {
  const scene = sceneOf(prompt);
  if (body.guided_json) return { text: JSON.stringify(sampleValue(body.guided_json, cityOf(scene))) + RETURN };
  const opening = prompt.slice(prompt.lastIndexOf(ASSISTANT) + ASSISTANT.length);
  const isResumed = opening !== "" || prompt.endsWith(reasoningOf(scene) + NEXT);
  return isResumed ? { text: restAfter(opening, scene, prompt) } : firstAttempt(scene, prompt);
}

function sceneOf(prompt: string): Scene {
  const sinceQuestion = prompt.slice(prompt.lastIndexOf(`${START}user${MESSAGE}`));
  const [question = ""] = bodiesAfter(`${START}user`, sinceQuestion);
  return {
    question,
    tools: Array.from(prompt.matchAll(/^type (\S+) = \(/gm), ([, name = ""]) => name),
    result: bodiesAfter(` to=assistant${CHANNEL}commentary`, sinceQuestion).at(-1),
  };
}

/** The text of each message whose header ends so. */
function bodiesAfter(headerEnd: string, prompt: string): string[] {
  const rests = prompt.split(headerEnd + MESSAGE).slice(1);
  return rests.map((rest) => rest.split(/<\|(?:end|call)\|>/, 1).join(""));
}

function firstAttempt(scene: Scene, prompt: string): Play {
  const thought = headerOf({ kind: "reasoning" }) + reasoningOf(scene);
  const tool = chosenTool(scene);
  const action = actionOf(scene, prompt, tool);
  const text = thought + NEXT + action;
  switch (faultOf(scene)) {
    case "swallowed call":
      return { text, swallowStop: true };
    case "no channel":
      return { text: `${thought}${NEXT}${MESSAGE}We should reply… reply…${NEXT}${action}` };
    case "untidy history":
      return { text: `${thought}${NEXT}${tool ? action : FINAL + describeHistory(scene, prompt) + RETURN}` };
    case "stray constrain":
      return { text: text.replace(" to=functions.", ` ${CONSTRAIN}functions.`) };
    case "trailing text":
      return { text: text.replace(/<\|(return|call)\|>$/, `${END}Is there anything else?$&`) };
    case "empty turn":
      return { text: thought + RETURN };
    case "bad arguments":
      return { text: tool ? `${thought}${NEXT}${headerOf({ kind: "call", name: tool })}{"town":42}${CALL}` : text };
    case "broken stream":
      return { text, fault: { after: TOKENS_BEFORE_BREAK, kind: "end" } };
    default:
      return { text };
  }
}

/** The turn's last message: a call to `tool`, or else the answer. */
function actionOf(scene: Scene, prompt: string, tool: string | undefined): string {
  if (!tool) return FINAL + spelledOut(answerOf(scene)) + RETURN;
  const parameter = /^(\w+): string/.exec(prompt.split(`type ${tool} = (_: {\n`)[1]?.replace(/^\/\/.*\n/gm, "") ?? "");
  const args = parameter?.[1] ? { [parameter[1]]: cityOf(scene) } : {};
  return headerOf({ kind: "call", name: tool }) + JSON.stringify(args) + CALL;
}

/** Goes on from the start of a message, as a model does that agrees with its prompt. */
function restAfter(opening: string, scene: Scene, prompt: string): string {
  const actions = [chosenTool(scene), undefined, ...scene.tools].map((tool) => actionOf(scene, prompt, tool));
  const thought = headerOf({ kind: "reasoning" }) + reasoningOf(scene) + NEXT + actions[0];
  const message = [...actions, thought].find((candidate) => candidate.startsWith(opening));
  return message?.slice(opening.length) ?? RETURN;
}

/** A tool's result may spell a control token. The scripted tokenizer keeps text between these marks as text. */
function spelledOut(text: string): string {
  return text.replaceAll("<|", "⟦<⟧|");
}

/** The faults in a history are mended in the prompt, where only the model sees them. So it says what it saw. */
function describeHistory(scene: Scene, prompt: string): string {
  const effort = /^Reasoning: (.*)$/m.exec(prompt)?.[1];
  const args = bodiesAfter(`${CONSTRAIN}json`, prompt).at(-1);
  if (scene.result === undefined) return `My prompt sets reasoning to "${effort}", and has no tool result yet.`;
  return `My prompt sets reasoning to "${effort}", has the arguments ${args}, and has the result on the commentary channel.`;
}
