import { overLimit, type TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { JsonObject, Tool } from "../turn/turn.ts";
import { SchemaPrinter, TypeTooLarge } from "./schema-type.ts";

/** Schemas that refer to each other grow fast. One that passes this size is printed again with fewer levels. */
const COMFORTABLE_SIZE = 100_000;
/** Many tools must fit one context, so they share this size. A schema may always grow by `COMFORTABLE_GROWTH`. */
const COMFORTABLE_TOTAL = 200_000;
const COMFORTABLE_GROWTH = 8;
const NESTED_REFS = [16, 4, 2];

/** The characters that a request's tools may yet take, and those that may yet be printed and then thrown away. */
interface Budget {
  left: number;
  spare: number;
  toolCount: number;
}

/** The `# Tools` section of the developer message. */
export function renderTools(tools: readonly Pick<Tool, "name" | "description" | "parameters">[]): string {
  const size = LIMITS.schemaExpansion;
  const budget: Budget = { left: size, spare: size, toolCount: tools.length };
  const declarations = tools.map(({ name, description, parameters }) => {
    const comment = description ? commentOf(name, description, budget) : "";
    const signature = parameters ? `(_: ${typeOf(name, parameters, budget)})` : "()";
    return `${comment}type ${name} = ${signature} => any;\n\n`;
  });
  return `# Tools\n\n## functions\n\nnamespace functions {\n\n${declarations.join("")}} // namespace functions`;
}

/** Each line gains three characters, so the size is counted before a description of line breaks can quadruple. */
function commentOf(name: string, description: string, budget: Budget): string {
  budget.left -= description.length;
  for (let at = description.indexOf("\n"); at >= 0 && budget.left >= 0; at = description.indexOf("\n", at + 1)) {
    budget.left -= "// ".length;
  }
  if (budget.left < 0) throw tooLarge(`description of ${name}`);
  return `// ${description.replace(/\r?\n$/, "").replace(/\r?\n/g, "\n// ")}\n`;
}

function typeOf(name: string, schema: JsonObject, budget: Budget): string {
  const share = Math.max(COMFORTABLE_TOTAL / budget.toolCount, COMFORTABLE_GROWTH * JSON.stringify(schema).length);
  for (const nestedRefs of [...NESTED_REFS, 1]) {
    const affordable = Math.max(budget.spare, LIMITS.schemaExpansion / budget.toolCount);
    const trialSize = Math.min(COMFORTABLE_SIZE, share, affordable);
    const size = nestedRefs === 1 ? budget.left : Math.min(budget.left, trialSize);
    const printer = new SchemaPrinter(schema, { size, nestedRefs });
    try {
      const type = printer.print();
      budget.left -= printer.size;
      return type;
    } catch (error) {
      if (!(error instanceof TypeTooLarge)) throw error;
      budget.spare -= printer.size;
    }
  }
  throw tooLarge(`schema of ${name}`);
}

function tooLarge(part: string): TurnError {
  const limit = `${LIMITS.schemaExpansion} characters once their references are written out`;
  return overLimit("schema_expansion", `With the ${part}, the tools take more than ${limit}.`, "tools");
}
