import { DEMO_GPT_OSS } from "../../inspector/demo-examples.ts";
import type { Ask, OriginBody, Play } from "../scripted/script.ts";
import { sampleValue } from "./sample-value.ts";
import { answerOf, chosenTool, cityOf, faultOf, reasoningOf, type Scene } from "./scene.ts";

interface ChatBody extends OriginBody {
  tools?: { function: { name: string; parameters?: unknown } }[];
  tool_choice?: string | { function: { name: string } };
  chat_template_kwargs?: { enable_thinking?: boolean };
  response_format?: { type: string; json_schema?: { schema?: unknown } };
}

/** What the demo's Qwen sends on the chat route. */
export function playChat(ask: Ask): Play {
  const body = ask.body as ChatBody;
  const scene = sceneOf(body);
  const fault = faultOf(scene);
  const reasoning = reasoningOf(scene);
  const name = toolToCall(body, scene);
  // A follow-up turns thinking off, or names the tool.
  const isFirstTry = body.chat_template_kwargs?.enable_thinking !== false && typeof body.tool_choice !== "object";
  if (fault === "empty turn" && isFirstTry) return { reasoning };
  if (fault === "bad arguments" && isFirstTry && name)
    return { reasoning, calls: [{ name, arguments: '{"town":42}' }] };
  // The proxy asks gpt-oss on the raw route, so this is a turn that it only observes.
  if (fault === "broken stream" && body.model === DEMO_GPT_OSS) return { reasoning, fault: { after: 3, kind: "end" } };
  if (!name) {
    const isJson = body.response_format?.type.startsWith("json");
    const json = JSON.stringify(sampleValue(body.response_format?.json_schema?.schema ?? {}, cityOf(scene)));
    if (!isJson) return { reasoning, content: answerOf(scene) };
    return fault === "misfiled json" ? { reasoning: json } : { reasoning, content: json };
  }

  const schema = body.tools?.find((tool) => tool.function.name === name)?.function.parameters;
  const args = sampleValue(schema ?? {}, cityOf(scene));
  if (fault === "misfiled json" && body.tool_choice === "required") {
    return { reasoning: JSON.stringify([{ name, parameters: args }]) };
  }
  if (fault === "misfiled json" && typeof body.tool_choice === "object") return { reasoning: JSON.stringify(args) };
  if (fault === "leaked call") {
    return {
      content: `<think>${reasoning}</think><tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`,
    };
  }
  return { reasoning, calls: [{ name, arguments: JSON.stringify(args) }] };
}

function toolToCall({ tool_choice: choice }: ChatBody, scene: Scene): string | undefined {
  if (choice === "none") return undefined;
  if (typeof choice === "object") return choice.function.name;
  return chosenTool(scene) ?? (choice === "required" ? scene.tools[0] : undefined);
}

function sceneOf({ messages = [], tools = [] }: ChatBody): Scene {
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const result = messages.slice(asked + 1).findLast(({ role }) => role === "tool");
  return {
    question: textOf(messages[asked]?.content),
    tools: tools.map((tool) => tool.function.name),
    result: result && textOf(result.content),
  };
}

function textOf(content: unknown): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : String(content ?? "");
}
