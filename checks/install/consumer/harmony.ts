// A user's Node program that renders a prompt and parses a reply, with no Worker.
import { HarmonyParserStream, type Piece, renderPrompt } from "harmony-edge/harmony";

const prompt: string = renderPrompt({ messages: [{ role: "user", content: "Weather in Oslo?" }] });

export function misuse(): void {
  // @ts-expect-error If the package's types were `any`, an unknown role would pass.
  renderPrompt({ messages: [{ role: "narrator", content: "" }] });
}

const raw = new Blob(['<|channel|>commentary to=functions.get_weather<|message|>{"city": "Oslo",}']).stream();
const parser = new HarmonyParserStream({ tools: ["get_weather"] });
const pieces: Piece[] = [];
for await (const batch of raw.pipeThrough(new TextDecoderStream()).pipeThrough(parser)) pieces.push(...batch);

console.log(JSON.stringify({ prompt, pieces }));
