import { expect } from "vitest";

export const OPERATOR_KEYS = "operator-key";
export const AS_OPERATOR = { headers: { authorization: `Bearer ${OPERATOR_KEYS}` } };
export const SLOWLY = { timeout: 30_000 };

/** The log's line for a response, which is written after the reply has gone. */
export async function lineOf(edge, response) {
  const id = response.headers.get("request-id") ?? response.headers.get("x-request-id");
  const find = () => edge.logs.find((line) => line.includes(id) && /"event":"(turn|request)"/.test(line));
  await expect.poll(find, SLOWLY).toBeDefined();
  return JSON.parse(find());
}

/** What the Traffic page reads. */
export async function totalsOf({ url }) {
  return (await fetch(`${url}/traffic/totals`, AS_OPERATOR)).json();
}
