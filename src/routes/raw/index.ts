import { Generation } from "../../origin/generation.ts";
import { grammarFor } from "../../schema/grammar.ts";
import { schemaOf } from "../../schema/tool-schema.ts";
import type { Plan } from "../../turn/plan.ts";
import type { JsonObject, Turn } from "../../turn/turn.ts";
import { intervalFor, type PreparedRequest, type Target, type TurnContext } from "../route.ts";
import { readArguments } from "./arguments-reader.ts";
import { hasOwnGrammar, rawFields } from "./fields.ts";
import type { RawPrompt } from "./prompt.ts";

/**
 * The raw route: the proxy sends a prompt and parses the text, so it can have the model go on from any place in a turn.
 *
 * @param refused Fields that this origin has refused by name.
 */
export function prepareRaw(
  { turn, model }: TurnContext,
  prompt: RawPrompt,
  plan: Plan,
  { member, id, traceparent, makeRoom }: Target,
  refused: ReadonlySet<string>,
): PreparedRequest | undefined {
  const { opening } = plan;
  const { maxTokens, isGuess } = prompt.limit;
  const grammar = plan.allowsGrammar ? grammarOf(turn, plan) : undefined;
  // A model that ended its turn after its reasoning would end it there again, if it could.
  const mustWrite = !prompt.isOwn && !grammar && (opening.at === "message" || opening.at === "answer");
  const fields = { ...(mustWrite && { min_tokens: 1 }), ...rawFields(turn, plan), model: model.id };
  const request = member.engine.rawRequest?.({
    ...prompt.completion,
    maxTokens,
    grammar,
    logprobs: turn.logprobs,
    fields,
  });
  if (!request) return undefined;

  // A format that renders its own prompt writes arguments as JSON anyway, and reads whole ones best itself.
  const readsJson = grammar && opening.at === "call" && (opening.missing || !prompt.isOwn);
  const openReader = readsJson ? readArguments.bind(undefined, opening, prompt.openReader) : prompt.openReader;
  return {
    route: "raw",
    generation: new Generation({
      path: request.path,
      body: Object.fromEntries(Object.entries(request.body).filter(([field]) => !refused.has(field))),
      echoedIds: prompt.completion.prompt.length,
      id,
      traceparent,
      makeRoom,
      guessedLimit: isGuess ? maxTokens : undefined,
      // The parser is ours, so tokens may share an event.
      interval: intervalFor(turn),
    }),
    // A client's own grammar does not count: it is never left out, so a refusal of it must reach the client.
    hasGrammar: grammar !== undefined,
    wantsAnswerGrammar: turn.answerFormat !== undefined || hasOwnGrammar(turn),
    isPartial: grammar !== undefined && opening.at === "call" && opening.missing !== undefined,
    within: prompt.within,
    startsOver: false,
    mendsCall: opening.at === "call",
    hasEscapes: prompt.hasEscapes,
    trace: prompt.trace,
    openReader,
  };
}

function grammarOf({ answerFormat }: Turn, { opening }: Plan): JsonObject | undefined {
  if (opening.at === "answer") return answerFormat && grammarFor(answerFormat.schema);
  if (opening.at !== "call" || !opening.grammar) return undefined;
  // A grammar cannot start inside a value.
  if (opening.begun) return opening.missing && grammarFor(opening.missing.schema);
  return grammarFor(schemaOf(opening.tool));
}
