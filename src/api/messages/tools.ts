import * as z from "zod";
import { TurnError } from "../../turn/error.ts";
import type { Tool, ToolChoice, Turn } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { flag, jsonObject, optionalText } from "../field-types.ts";
import { ToolShelf } from "../tool-shelf.ts";
import { allowsDeferring, hostedTool, withoutHostedDemand } from "../tools-left-out.ts";

const customTool = z.object({
  type: z.literal("custom"),
  name: z.string().trim(),
  description: optionalText,
  input_schema: jsonObject.nullish(),
  input_examples: z.array(z.unknown()).nullish(),
  strict: flag.nullish(),
  defer_loading: flag.optional(),
  eager_input_streaming: flag.optional(),
});

/** One entry of a request's `tools`. */
export const declaredTool = byType([customTool, hostedTool], (type = "custom") =>
  type === "custom" || type === "function" ? "custom" : "hosted",
);

const serial = { disable_parallel_tool_use: flag.nullish() };

/** A request's `tool_choice`. */
export const toolChoice = byType([
  z.object({ type: z.literal(["auto", "any", "none"]), ...serial }),
  z.object({ type: z.literal("tool"), name: z.string().trim(), ...serial }),
]);

const reference = z.object({ type: z.literal("tool_reference"), name: z.string().trim() });
const definition = z.object({ type: z.literal("tool_definition"), definition: declaredTool });

/** The blocks that change the tools in the middle of a conversation. */
export const toolChanges = [
  z.object({ type: z.literal("tool_addition"), tool: byType([reference, definition]) }),
  z.object({ type: z.literal("tool_removal"), tool: byType([reference]) }),
] as const;

type Declared = z.output<typeof declaredTool>;

/** The tools of one request: those that it declares, as its messages then change them. */
export class RequestTools {
  /** The types of the tools that only Anthropic's models know. */
  readonly leftOut: string[] = [];
  readonly #hostedNames = new Set<unknown>();
  readonly #isEager: boolean;
  readonly #defers: boolean;
  readonly #shelf: ToolShelf;

  /** @param isEager Holds for each tool that does not say so itself. */
  constructor(declared: Declared[], isEager: boolean) {
    this.#isEager = isEager;
    this.#defers = allowsDeferring(declared);
    this.#shelf = new ToolShelf(declared.flatMap((entry) => this.#read(entry) ?? []));
  }

  /** What the model is told in place of a reference to a tool. */
  load(name: string): string {
    return this.#hostedNames.has(name) ? "" : this.#shelf.load(name);
  }

  /** Makes a block's change, and gives what the model is told of it. */
  change({ type, tool }: z.output<(typeof toolChanges)[number]>): string {
    if (tool.type === "tool_reference") {
      return type === "tool_addition" ? this.load(tool.name) : this.#shelf.remove(tool.name);
    }
    const added = this.#read(tool.definition);
    return added ? this.#shelf.add(added) : "";
  }

  /** The tools and the choice of the turn, once every message has been read. */
  choose(sent: z.output<typeof toolChoice>): Pick<Turn, "tools" | "toolChoice"> {
    const choice = this.#readChoice(sent);
    return withoutHostedDemand(this.#shelf.tools(choice), choice, this.leftOut);
  }

  #readChoice(choice: z.output<typeof toolChoice>): ToolChoice {
    if (choice.type !== "tool") return choice.type === "any" ? "required" : choice.type;
    if (!this.#hostedNames.has(choice.name)) return { name: choice.name };
    if (!this.#shelf.tools("auto").length) return "auto";
    const message = `tool_choice asks for ${choice.name}, one of Anthropic's own tools, which these models do not know.`;
    throw new TurnError("unsupported_parameter", message, "tool_choice");
  }

  #read(entry: Declared): Tool | undefined {
    if (entry.type === "hosted") {
      this.leftOut.push(entry.sentType);
      this.#hostedNames.add(entry.name);
      return undefined;
    }
    return {
      name: entry.name,
      description: describe(entry),
      parameters: entry.input_schema ?? undefined,
      strict: entry.strict ?? false,
      isDeferred: this.#defers && Boolean(entry.defer_loading),
      isEager: entry.eager_input_streaming ?? this.#isEager,
    };
  }
}

/** No template has a place for examples, so they end the description. */
function describe({ description, input_examples: examples }: z.output<typeof customTool>): string | undefined {
  if (!examples?.length) return description ?? undefined;
  const lines = examples.map((example) => `Example input: ${JSON.stringify(example)}`);
  return [description, ...lines].filter(Boolean).join("\n");
}
