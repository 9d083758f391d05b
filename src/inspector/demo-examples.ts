// Requests that make the demo origin replay a fault.

export const DEMO_GPT_OSS = "demo/gpt-oss-scripted";
export const DEMO_QWEN = "demo/qwen3-scripted";

/** The words that choose a fault, wherever they stand in the user's last message. */
export type DemoWords =
  | "swallowed call"
  | "no channel"
  | "untidy history"
  | "misfiled json"
  | "stray constrain"
  | "trailing text"
  | "leaked call"
  | "empty turn"
  | "bad arguments"
  | "broken stream";

export interface Example {
  words: DemoWords;
  title: string;
  /** What the request must have besides the words. */
  needs?: string;
  /** A Chat Completions request. */
  request: Record<string, unknown>;
}

const WEATHER = {
  type: "function",
  function: {
    name: "get_weather",
    parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  },
};

function askWeather(words: DemoWords, title: string, fields: object = {}): Example {
  const messages = [{ role: "user", content: `What is the weather in Oslo? (${words})` }];
  return { words, title, request: { model: DEMO_GPT_OSS, messages, tools: [WEATHER], ...fields } };
}

function askPlainly(words: DemoWords, title: string): Example {
  const messages = [{ role: "user", content: `Say hello. (${words})` }];
  return { words, title, request: { model: DEMO_GPT_OSS, messages } };
}

const UNTIDY_HISTORY = {
  reasoning_effort: " HIGH",
  messages: [
    { role: "user", content: "What is the weather in Oslo? (untidy history)" },
    {
      role: "assistant",
      tool_calls: [
        { id: "call_1", type: "function", function: { name: "get_weather", arguments: '{ "city" : "Oslo" }' } },
      ],
    },
    { role: "tool", tool_call_id: "call_1", content: "4 °C, light rain" },
  ],
};

export const FIRST_EXAMPLE = askWeather("swallowed call", "The origin swallows <|call|>");

export const EXAMPLES: Example[] = [
  FIRST_EXAMPLE,
  askPlainly("no channel", "Text with no channel comes before the answer"),
  {
    ...askWeather("untidy history", "The answer tells how the history was rendered", UNTIDY_HISTORY),
    needs: "after a tool's result",
  },
  {
    ...askWeather("misfiled json", "A forced call is filed as reasoning", {
      model: DEMO_QWEN,
      tool_choice: "required",
    }),
    needs: `${DEMO_QWEN}, tool_choice "required"`,
  },
  askWeather("stray constrain", "<|constrain|> stands where to= should"),
  askPlainly("trailing text", "Unexpected text follows the answer"),
  { ...askWeather("leaked call", "A call is left in the content", { model: DEMO_QWEN }), needs: DEMO_QWEN },
  askWeather("empty turn", "The model thinks and stops; the proxy asks for the rest"),
  askWeather("bad arguments", "The arguments break their schema; the proxy asks again under a grammar"),
  askPlainly("broken stream", "The origin breaks in mid-answer; the proxy goes on from the last good text"),
];
