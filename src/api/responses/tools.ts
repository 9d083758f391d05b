import * as z from "zod";
import { TurnError } from "../../turn/error.ts";
import { LIMITS } from "../../turn/limits.ts";
import type { Tool, Turn } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { flag, jsonObject, word } from "../field-types.ts";
import { freeTextTool } from "../free-text.ts";
import { ToolShelf } from "../tool-shelf.ts";
import { allowsDeferring, hostedTool, withoutHostedDemand } from "../tools-left-out.ts";

const described = { name: z.string().trim().max(LIMITS.toolNameLength), description: z.string().nullish() };
const callable = { ...described, defer_loading: flag.optional() };

const functionTool = z.object({
  type: z.literal("function"),
  ...callable,
  parameters: jsonObject.nullish(),
  strict: flag.nullish(),
});

const customTool = z.object({
  type: z.literal("custom"),
  ...callable,
  format: z
    .object({ type: z.string().nullish(), syntax: z.string().nullish(), definition: z.string().nullish() })
    .nullish(),
});

const namespaceTool = z.object({
  type: z.literal("namespace"),
  ...described,
  tools: z.array(byType([functionTool, customTool], (type) => type ?? "function")),
});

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

export type DeclaredTool = z.output<typeof declaredTool>;
type Callable = z.output<typeof functionTool> | z.output<typeof customTool>;

/** A tool as the client knows it. */
export interface ToolAddress {
  name: string;
  namespace?: string | null;
}

/** Leaves room for the number that tells two flat names apart. */
const FLAT_NAME_LENGTH = LIMITS.toolNameLength - 8;

/** A request's tools as the flat list of functions that a model sees, and the way back from it. */
export class Toolbox {
  /** The types of the hosted tools. */
  readonly leftOut: string[] = [];
  readonly #shelf: ToolShelf;
  readonly #defers: boolean;
  readonly #addresses = new Map<string, ToolAddress & { isCustom: boolean }>();
  readonly #flatNames = new Map<string, string>();
  readonly #taken = new Set<string>();
  #lastNumber = 1;

  /** @param later The tools that the conversation will add. */
  constructor(declared: DeclaredTool[], later: DeclaredTool[] = []) {
    // A tool outside any namespace keeps its name, wherever it stands in the list.
    for (const tool of [...declared, ...later]) {
      if (tool.type === "function" || tool.type === "custom") this.#taken.add(tool.name);
    }
    this.#defers = allowsDeferring(declared);
    this.#shelf = new ToolShelf(declared.flatMap((tool) => this.#flatten(tool)));
  }

  /** Adds tools in the middle of the conversation, and gives what the model is told. */
  add(added: DeclaredTool[]): string {
    const tools = added.flatMap((tool) => this.#flatten(tool));
    return tools.map((tool) => this.#shelf.add(tool)).join("\n\n");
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

  /** The tools and the choice of a turn, once every item has been read. */
  choose(choice: z.output<typeof toolChoice>): Pick<Turn, "tools" | "toolChoice"> {
    if (typeof choice === "string") return withoutHostedDemand(this.#shelf.tools(choice), choice, this.leftOut);
    if (choice.type === "allowed_tools") {
      const mode = choice.mode ?? "auto";
      return withoutHostedDemand(this.#allowedBy(choice.tools ?? [], this.#shelf.tools(mode)), mode, this.leftOut);
    }
    if (choice.type !== "function" && choice.type !== "custom") {
      if (this.leftOut.length && !this.#shelf.tools("auto").length) return { tools: [], toolChoice: "auto" };
      const message = `tool_choice asks for ${choice.type}, but the proxy runs no tools of its own.`;
      throw new TurnError("unsupported_parameter", message, "tool_choice");
    }
    if (!choice.name) throw new TurnError("invalid_request", "tool_choice.name: expected a name.", "tool_choice.name");
    const named = { name: this.flatName({ ...choice, name: choice.name }) };
    return { tools: this.#shelf.tools(named), toolChoice: named };
  }

  #allowedBy(entries: z.output<typeof choiceEntry>[], tools: Tool[]): Tool[] {
    const namespaces = new Set<unknown>();
    const names = new Set<string>();
    for (const { type, name, namespace } of entries) {
      if (name && type === "namespace") namespaces.add(name);
      else if (name) names.add(this.flatName({ name, namespace }));
    }
    return tools.filter(({ name }) => names.has(name) || namespaces.has(this.address(name).namespace));
  }

  #flatten(tool: DeclaredTool): Tool[] {
    if (tool.type === "hosted") {
      this.leftOut.push(tool.sentType);
      return [];
    }
    if (tool.type !== "namespace") return [this.#toTool(tool)];
    // A namespace's description can be a server's whole manual, so it is said once, above its first tool.
    const preface = tool.description ? `About the ${tool.name} tools: ${tool.description}` : undefined;
    return tool.tools.map((member, index) => this.#toTool(member, tool.name, index ? undefined : preface));
  }

  #toTool(tool: Callable, namespace?: string, preface?: string): Tool {
    const name = this.flatName({ name: tool.name, namespace });
    const description = [preface, tool.description].filter(Boolean).join("\n") || undefined;
    const isDeferred = this.#defers && Boolean(tool.defer_loading);
    this.#addresses.set(name, { name: tool.name, namespace, isCustom: tool.type === "custom" });
    if (tool.type === "custom") return { ...freeTextTool(name, description, tool.format), isDeferred };
    return { name, description, parameters: tool.parameters ?? undefined, strict: tool.strict ?? false, isDeferred };
  }
}
