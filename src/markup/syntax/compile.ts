import type { ArgumentsShape, CallShape, Description } from "../../families/description.ts";
import { elementArguments } from "./element-arguments.ts";
import { envelopeCalls } from "./envelope-calls.ts";
import { jsonArguments } from "./json-arguments.ts";
import { quotedArguments } from "./literal-arguments.ts";
import { namedCalls } from "./named-calls.ts";
import { pythonCalls } from "./python-calls.ts";
import type { ArgumentSyntax, CallSyntax } from "./syntax.ts";
import { taggedArguments } from "./tagged-arguments.ts";

/** Tags that say that what they hold is only shown. */
const SHOWING_TAG = /^(?:code|pre|samp|kbd|tt|q|blockquote)$|example|sample|quot/i;

const compiled = new WeakMap<CallShape, CallSyntax>();

/** The parser and the writer of one way of writing calls. Families that share a shape share these. */
export function syntaxOf(shape: CallShape): CallSyntax {
  const syntax = compiled.get(shape) ?? placed(callsOf(shape), shape);
  compiled.set(shape, syntax);
  return syntax;
}

export function syntaxesOf({ calls }: Description): CallSyntax[] {
  return calls.map(syntaxOf);
}

/** No marker opens a bare call, so that its first word is not looked for in all the text. */
function placed(syntax: CallSyntax, { bare }: CallShape): CallSyntax {
  if (bare !== "slip") return bare ? { ...syntax, openers: [] } : syntax;
  return {
    ...syntax,
    openers: [],
    isSlip: true,
    *begin(input, findTool) {
      if (yield* input.literal("<")) {
        const tag = yield* input.run(/\W/);
        if (!tag || SHOWING_TAG.test(tag) || !(yield* input.literal(">"))) return undefined;
        yield* input.space();
      }
      const found = yield* syntax.begin(input, findTool);
      return found && { ...found, isTentative: true };
    },
  };
}

function callsOf(shape: CallShape): CallSyntax {
  if (shape.syntax === "named") return namedCalls(shape, argumentsOf(shape.arguments));
  return shape.syntax === "envelope" ? envelopeCalls(shape) : pythonCalls(shape);
}

function argumentsOf(shape: ArgumentsShape): ArgumentSyntax {
  switch (shape.syntax) {
    case "json":
      return jsonArguments(shape);
    case "quoted":
      return quotedArguments(shape.quote);
    case "tagged":
      return taggedArguments(shape);
    case "elements":
      return elementArguments(shape);
  }
}
