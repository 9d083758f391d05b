// What gpt-oss writes, in pieces: `think("Hm.") + answer("Yes.")`.
export const NEXT = "<|end|><|start|>assistant";

export const think = (text) => `<|channel|>analysis<|message|>${text}${NEXT}`;
export const preamble = (text) => `<|channel|>commentary<|message|>${text}${NEXT}`;
export const answer = (text) => `<|channel|>final<|message|>${text}<|return|>`;
export const callHeader = (name) => `<|channel|>commentary to=functions.${name} <|constrain|>json<|message|>`;
export const call = (name, args) => `${callHeader(name)}${args}<|call|>`;

export const WEATHER = {
  type: "function",
  function: {
    name: "get_weather",
    description: "The weather in a city.",
    parameters: {
      type: "object",
      properties: { city: { type: "string" } },
      required: ["city"],
      additionalProperties: false,
    },
  },
};
