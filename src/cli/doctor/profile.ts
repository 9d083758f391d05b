import * as z from "zod";
import { unicodeEscapes } from "../../json/escapes.ts";
import { isObject } from "../../turn/turn.ts";
import type { Endpoint } from "./endpoint.ts";

const originList = z.object({ origins: z.array(z.object({ profiles: z.record(z.string(), z.unknown()) })) });

/** What the proxy makes of a model at its one origin. Counting a prompt's tokens has it take its samples. */
export async function readProfile(proxy: Endpoint, model: string): Promise<unknown> {
  await (await proxy.send("/v1/responses/input_tokens", { model, input: "Hello" })).arrayBuffer();
  const listed = originList.safeParse(await (await proxy.send("/origins")).json()).data;
  return listed?.origins[0]?.profiles[model];
}

/** A profile holds words of the origin's, such as its version, so each is made fit for a terminal. */
export function formatProfile(profile: unknown, model: string, origin: Endpoint): string {
  if (!isObject(profile)) return "The proxy's samples were not answered in time, so it has no profile of this model.";
  const { format } = profile;
  const shown = isObject(format) ? { ...profile, format: "as below" } : profile;
  const facts = Object.entries(shown).map(([fact, value]) => `  ${fact}: ${origin.quote(JSON.stringify(value))}`);
  const lines = ["The proxy's profile of this model. A fact that is not listed is unknown.", ...facts];
  if (!isObject(format)) return lines.join("\n");
  // It must be whole to be pasted, so characters that a terminal would act on are escaped, and not left out.
  const entry = JSON.stringify({ [model]: { format } }).replace(/[\p{Cc}\p{Cf}']/gu, unicodeEscapes);
  return [...lines, "", "Its format, as an entry of MODELS that you can correct:", `MODELS='${entry}'`].join("\n");
}
