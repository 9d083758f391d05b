import * as z from "zod";
import type { Engine } from "../engines/engine.ts";
import { engineOf } from "../engines/index.ts";
import type { ListedModel } from "./origin.ts";

const name = z.string().optional().catch(undefined);
const modelList = z.object({ data: z.array(z.looseObject({ id: z.string(), root: name, parent: name })) });

/** Reads the answer to `/v1/models`. Gives undefined if it is not a list of models. */
export function readModelList(answer: unknown): { engine: Engine; models: ListedModel[] } | undefined {
  const entries = modelList.safeParse(answer).data?.data;
  if (!entries) return undefined;
  const engine = engineOf(entries);
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const models = entries.map((entry): ListedModel => {
    // A LoRA has its adapter's path as `root`, the model that it adapts as `parent`, and no context of its own.
    const { id, root, parent } = entry;
    const base = parent ? byId.get(parent) : undefined;
    const length = engine.contextLength(entry) ?? (base && engine.contextLength(base));
    const contextLength = typeof length === "number" && length > 0 ? length : undefined;
    return { id, root, contextLength, ...(parent && { base: [base?.root ?? parent, parent] }) };
  });
  return { engine, models };
}
