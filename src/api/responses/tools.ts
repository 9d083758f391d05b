import * as z from "zod";
import { TurnError } from "../../turn/error.ts";
import { LIMITS } from "../../turn/limits.ts";
import type { Tool, Turn } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { jsonObject, word } from "../parse-body.ts";

const described = { name: z.string().trim().max(LIMITS.toolNameLength), description: z.string().nullish() };

const functionTool = z.object({
  type: z.literal("function"),
  ...described,
  parameters: jsonObject.nullish(),
  strict: z.boolean().nullish(),
});

const customTool = z.object({
  type: z.literal("custom"),
  ...described,
  format: z
    .object({ type: z.string().nullish(), syntax: z.string().nullish(), definition: z.string().nullish() })
    .nullish(),
});

const namespaceTool = z.object({
  type: z.literal("namespace"),
  ...described,
  tools: z.array(byType([functionTool, customTool], (type) => type ?? "function")),
});

const hostedTool = z.object({ type: z.literal("hosted"), sentType: z.string().default("hosted") });

/** One entry of a request's `tools`. Any type that the client does not run itself counts as hosted. */
export const declaredTool = byType([functionTool, customTool, namespaceTool, hostedTool], (type = "function") =>
  ["function", "custom", "namespace"].includes(type) ? type : "hosted",
);

const choiceEntry = z.object({
  type: z.string().trim().toLowerCase(),
  name: z.string().trim().nullish(),
  namespace: z.string().trim().nullish(),
});

/** A request's `tool_choice`. */
export const toolChoice = z.union([
  word(["auto", "none", "required"]),
  choiceEntry.extend({ mode: word(["auto", "required"]).nullish(), tools: z.array(choiceEntry).nullish() }),
]);

type Callable = z.output<typeof functionTool> | z.output<typeof customTool>;

/** A tool as the client knows it. */
export interface ToolAddress {
  name: string;
  namespace?: string | null;
}

const FREE_TEXT = {
  type: "object",
  properties: { input: { type: "string" } },
  required: ["input"],
  additionalProperties: false,
};

/** Leaves room for the number that tells two flat names apart. */
const FLAT_NAME_LENGTH = LIMITS.toolNameLength - 8;

/** A request's tools as the flat list of functions that a model sees, and the way back from it. */
export class Toolbox {
  /** The types of the hosted tools. */
  readonly leftOut: string[] = [];
  readonly #tools: Tool[] = [];
  readonly #addresses = new Map<string, ToolAddress & { isCustom: boolean }>();
  readonly #flatNames = new Map<string, string>();
  readonly #taken = new Set<string>();
  #lastNumber = 1;

  constructor(declared: z.output<typeof declaredTool>[]) {
    // A tool outside any namespace keeps its name, wherever it stands in the list.
    for (const tool of declared) {
      if (tool.type === "function" || tool.type === "custom") this.#taken.add(tool.name);
    }
    for (const tool of declared) {
      if (tool.type === "hosted") this.leftOut.push(tool.sentType);
      else if (tool.type === "namespace") this.#addNamespace(tool);
      else this.#add(tool);
    }
  }

  /** The name that the model knows a tool by. A past call's tool need not be declared any more. */
  flatName({ name, namespace }: ToolAddress): string {
    if (!namespace) return name;
    const key = JSON.stringify([namespace, name]);
    const known = this.#flatNames.get(key);
    if (known) return known;
    const joined = `${namespace}__${name}`.slice(0, FLAT_NAME_LENGTH).replace(/[^\w-]/g, "_");
    let flat = joined;
    while (this.#taken.has(flat)) flat = `${joined}_${++this.#lastNumber}`;
    this.#taken.add(flat);
    this.#flatNames.set(key, flat);
    return flat;
  }

  /** The client's tool behind a name that the model used. */
  address(flatName: string): ToolAddress & { isCustom: boolean } {
    return this.#addresses.get(flatName) ?? { name: flatName, isCustom: false };
  }

  /** The tools and the choice of a turn. */
  choose(choice: z.output<typeof toolChoice>): Pick<Turn, "tools" | "toolChoice"> {
    if (typeof choice === "string") return { tools: this.#tools, toolChoice: choice };
    if (choice.type === "allowed_tools") {
      const tools = this.#allowedBy(choice.tools ?? []);
      return { tools, toolChoice: choice.mode ?? "auto" };
    }
    if (choice.type !== "function" && choice.type !== "custom") {
      const message = `tool_choice asks for ${choice.type}, but the proxy runs no tools of its own.`;
      throw new TurnError("unsupported_parameter", message, "tool_choice");
    }
    if (!choice.name) throw new TurnError("invalid_request", "tool_choice.name: expected a name.", "tool_choice.name");
    return { tools: this.#tools, toolChoice: { name: this.flatName({ ...choice, name: choice.name }) } };
  }

  #allowedBy(entries: z.output<typeof choiceEntry>[]): Tool[] {
    const namespaces = new Set<unknown>();
    const names = new Set<string>();
    for (const { type, name, namespace } of entries) {
      if (name && type === "namespace") namespaces.add(name);
      else if (name) names.add(this.flatName({ name, namespace }));
    }
    return this.#tools.filter(({ name }) => names.has(name) || namespaces.has(this.address(name).namespace));
  }

  /** A namespace's description can be a server's whole manual, so it is said once, above its first tool. */
  #addNamespace({ name, description, tools }: z.output<typeof namespaceTool>): void {
    for (const [index, tool] of tools.entries()) {
      const preface = index === 0 && description ? `About the ${name} tools: ${description}` : undefined;
      this.#add(tool, name, preface);
    }
  }

  #add(tool: Callable, namespace?: string, preface?: string): void {
    const name = this.flatName({ name: tool.name, namespace });
    const isCustom = tool.type === "custom";
    const lines = [preface, tool.description, isCustom && freeTextNote(tool)];
    this.#addresses.set(name, { name: tool.name, namespace, isCustom });
    this.#tools.push({
      name,
      description: lines.filter(Boolean).join("\n") || undefined,
      parameters: isCustom ? FREE_TEXT : (tool.parameters ?? undefined),
      // A custom call has no form without its `input`.
      strict: isCustom || (tool.strict ?? false),
    });
  }
}

/** Codex's description of `apply_patch` forbids JSON, so the model must be told where the text goes. */
function freeTextNote({ format }: z.output<typeof customTool>): string {
  const note = 'Here, call it with a JSON object whose "input" string holds the whole free-form text.';
  if (!format?.definition) return note;
  return `${note} That text must match this ${format.syntax ?? "formal"} grammar:\n${format.definition}`;
}
