import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { KEY } from "../support/edge.ts";

export const openAi = (edge, options = {}) => new OpenAI({ baseURL: `${edge.url}/v1`, apiKey: KEY, ...options });
export const anthropic = (edge, options = {}) => new Anthropic({ baseURL: edge.url, apiKey: KEY, ...options });

/** The data of each event in a streamed reply. */
export async function eventsOf(response) {
  const text = await response.text();
  return [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
}
