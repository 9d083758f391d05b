import type { Tool, ToolChoice } from "../turn/turn.ts";

/**
 * The tools of a conversation in which the client loads, adds and removes some as it goes. Such a tool is defined in
 * the message that brings it. The list at the prompt's start stays as it was, and so does the origin's prefix cache.
 */
export class ToolShelf {
  readonly #tools: Tool[];
  readonly #places = new Map<string, number>();
  readonly #defined = new Set<Tool>();
  readonly #removed = new Set<string>();

  /** @param declared The request's own tools. Two with one name both stay, for the turn's check to refuse. */
  constructor(declared: Tool[]) {
    this.#tools = declared;
    for (const [place, { name }] of declared.entries()) this.#places.set(name, place);
  }

  /** Loads a declared tool, and gives what the model is told. A definition is given once, however often it is loaded. */
  load(name: string): string {
    const tool = this.#tools[this.#places.get(name) ?? -1];
    if (!tool) return name;
    this.#removed.delete(name);
    if (!tool.isDeferred || this.#defined.has(tool)) return `You can call the tool ${name}.`;
    return this.#define(tool);
  }

  /** Adds a tool, or replaces the one of its name, and gives what the model is told. */
  add(added: Tool): string {
    const place = this.#places.get(added.name) ?? this.#tools.length;
    const isListed = place < this.#tools.length && !this.#tools[place]?.isDeferred;
    const tool = { ...added, isDeferred: !isListed };
    this.#tools[place] = tool;
    this.#places.set(tool.name, place);
    this.#removed.delete(tool.name);
    return this.#define(tool);
  }

  /** Takes a tool away, and gives what the model is told. */
  remove(name: string): string {
    this.#removed.add(name);
    return `The tool ${name} is no longer available.`;
  }

  /** The tools at the conversation's end. One that the turn must call is listed, unless a message has defined it. */
  tools(choice: ToolChoice): Tool[] {
    const tools = this.#tools.filter(({ name }) => !this.#removed.has(name));
    const isUnseen = (tool: Tool): boolean => Boolean(tool.isDeferred) && !this.#defined.has(tool);
    const needsAny = choice === "required" && tools.every(isUnseen);
    const isNeeded = ({ name }: Tool): boolean => needsAny || (typeof choice === "object" && choice.name === name);
    return tools.map((tool) => (isUnseen(tool) && isNeeded(tool) ? { ...tool, isDeferred: false } : tool));
  }

  #define(tool: Tool): string {
    this.#defined.add(tool);
    const { name, description, parameters } = tool;
    const definition = JSON.stringify({ name, description, parameters });
    return `You can now call the tool ${name}, in the same way as any other. Its definition:\n${definition}`;
  }
}
