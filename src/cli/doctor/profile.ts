import * as z from "zod";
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
export function formatProfile(profile: unknown, origin: Endpoint): string {
  if (!isObject(profile)) return "The proxy's samples were not answered in time, so it has no profile of this model.";
  const facts = Object.entries(profile).map(([fact, value]) => `  ${fact}: ${origin.quote(JSON.stringify(value))}`);
  return ["The proxy's profile of this model. A fact that is not listed is unknown.", ...facts].join("\n");
}
