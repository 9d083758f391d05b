import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { JsonObject, Tool } from "../turn/turn.ts";
import { SchemaPrinter, TypeTooLarge } from "./schema-type.ts";

/** Schemas that refer to each other grow fast. One that passes this size is printed again with fewer levels. */
const COMFORTABLE_SIZE = 100_000;
const NESTED_REFS = [16, 4, 2];

/** The `# Tools` section of the developer message. */
export function renderTools(tools: readonly Pick<Tool, "name" | "description" | "parameters">[]): string {
  const budget = { left: LIMITS.schemaExpansion };
  const declarations = tools.map(({ name, description, parameters }) => {
    const lines = description ? description.replace(/\r?\n$/, "").split(/\r?\n/) : [];
    const signature = parameters ? `(_: ${typeOf(name, parameters, budget)})` : "()";
    return `${lines.map((line) => `// ${line}\n`).join("")}type ${name} = ${signature} => any;\n\n`;
  });
  return `# Tools\n\n## functions\n\nnamespace functions {\n\n${declarations.join("")}} // namespace functions`;
}

function typeOf(name: string, schema: JsonObject, budget: { left: number }): string {
  for (const nestedRefs of [...NESTED_REFS, 1]) {
    const size = nestedRefs === 1 ? budget.left : Math.min(budget.left, COMFORTABLE_SIZE);
    const printer = new SchemaPrinter(schema, { size, nestedRefs });
    try {
      return printer.print();
    } catch (error) {
      if (!(error instanceof TypeTooLarge)) throw error;
    } finally {
      budget.left -= printer.size;
    }
  }
  const limit = `${LIMITS.schemaExpansion} characters once their references are written out`;
  throw new TurnError("limit_exceeded", `With the schema of ${name}, the tools take more than ${limit}.`, "tools");
}
