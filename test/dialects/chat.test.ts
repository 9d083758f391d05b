import { describe, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { useEdge } from "../support/edge.ts";

describe("a model whose template opens a think block", () => {
  const edge = useEdge({ origin: { models: [{ id: "r1", max_model_len: 9000, opensThink: true }] } });

  test("starts its content inside the reasoning", async () => {
    edge.origin.play({ content: "Multiply.</think>42" });
    expect(await chat(edge, { model: "r1" })).toMatchObject({ reasoning: "Multiply.", content: "42" });
  });

  test("does not, for the rest of the turn, once the origin has split reasoning off itself", async () => {
    edge.origin.play({ reasoning: "Multiply." }, { content: "42" });
    expect(await chat(edge, { model: "r1" })).toMatchObject({ reasoning: "Multiply.", content: "42" });
  });
});
