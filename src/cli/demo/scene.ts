import { type DemoWords, EXAMPLES } from "../../inspector/demo-examples.ts";

/** What the demo makes of a request, on either route. */
export interface Scene {
  /** The user's last message. */
  question: string;
  tools: string[];
  /** The last tool result since the question. */
  result: string | undefined;
}

const WEATHER_TOOL = "get_weather";

export function faultOf({ question }: Scene): DemoWords | undefined {
  const spoken = question.toLowerCase().replace(/[\s_-]+/g, " ");
  return EXAMPLES.find(({ words }) => spoken.includes(words))?.words;
}

/** The tool that the demo calls unasked, if any. */
export function chosenTool({ question, tools, result }: Scene): string | undefined {
  const wantsWeather = result === undefined && /weather/i.test(question);
  return wantsWeather ? tools.find((name) => name === WEATHER_TOOL) : undefined;
}

export function cityOf({ question }: Scene): string {
  return /\b(?:in|for|at) (\p{Lu}[\p{L}-]+(?: \p{Lu}[\p{L}-]+)*|(?!the\b)\p{L}+)/u.exec(question)?.[1] ?? "Oslo";
}

export function reasoningOf(scene: Scene): string {
  if (scene.result !== undefined) return "The tool has replied, so I can answer.";
  return chosenTool(scene) ? `I need the weather in ${cityOf(scene)}.` : "A short reply will do.";
}

export function answerOf({ result }: Scene): string {
  if (result !== undefined) return `The tool reports: ${result.slice(0, 300)}`;
  return "Hello! This is a scripted demo, not a model. Give me a get_weather tool and ask about the weather.";
}
