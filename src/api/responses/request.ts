import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import type { Message, Turn } from "../../turn/turn.ts";
import { withoutBillingLine } from "../billing-line.ts";
import { flag, modelName, numeric, withFewFields } from "../field-types.ts";
import { formatType, readAnswerFormat, samplingFields, schemaFormat, topLogprobs } from "../openai-fields.ts";
import { parseBody, refuseUnsupported, requestSchema } from "../parse-body.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { effortIn, fieldsAmong, readSharedFields, sharedFields } from "../shared-fields.ts";
import { withLeftOutNote } from "../tools-left-out.ts";
import { type InputItem, type Item, inputItem, toMessages } from "./input.ts";
import { sortTools } from "./sort-tools.ts";
import { declaredTool, Toolbox, toolChoice } from "./tools.ts";

const textFormat = z.object({ type: formatType, ...schemaFormat.shape });
const metadata = withFewFields(z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])));

const responsesRequest = requestSchema({
  model: modelName,
  input: z.union([z.string(), z.array(inputItem)]).default([]),
  instructions: z.string().optional(),
  previous_response_id: z.string().trim().optional(),
  tools: z.array(declaredTool).default([]),
  tool_choice: toolChoice.default("auto"),
  parallel_tool_calls: flag.default(true),
  text: z.object({ format: textFormat.nullish() }).optional(),
  reasoning: z.object({ effort: z.unknown().optional() }).optional(),
  max_output_tokens: numeric(z.int().min(1)).optional(),
  include: z.unknown().optional(),
  top_logprobs: topLogprobs.default(0),
  prompt_cache_key: z.string().optional(),
  safety_identifier: z.unknown().optional(),
  metadata: metadata.default({}),
  ...sharedFields,
  ...samplingFields,
});

export type ResponsesBody = z.output<typeof responsesRequest>;

/** Fields that would change the reply if they were honoured, and why they are not. */
const UNSUPPORTED = new Map([
  ["background", "a response lasts only as long as its request"],
  ["conversation", "send previous_response_id or the whole history instead"],
  ["prompt", "the proxy has no prompt templates; send instructions instead"],
]);

const INCLUDE_LOGPROBS = "message.output_text.logprobs";

/** Reads the body of `POST /v1/responses`, or of its `input_tokens`. */
export function readResponsesBody(sent: unknown): ResponsesBody {
  const body = parseBody(responsesRequest, sent);
  refuseUnsupported(body, UNSUPPORTED);
  return body;
}

/** The request's own items. */
export function inputOf({ input }: ResponsesBody): InputItem[] {
  return typeof input === "string" ? [{ type: "message", role: "user", content: input }] : input;
}

/** The request's turn, given every item of its conversation, and the way back from its tools to the client's. */
export function toTurn(
  body: ResponsesBody,
  conversation: Item[],
  tokens: ReasoningTokens,
): { turn: Turn; toolbox: Toolbox } {
  const { listed, later, items } = sortTools(body.tools, conversation);
  const toolbox = new Toolbox(listed, later);
  const leading: Message[] = body.instructions ? [{ role: "system", content: body.instructions }] : [];
  const messages = withoutBillingLine([...leading, ...toMessages(items, toolbox, tokens)]);
  const updates = items.flatMap((item) => (item.type === "configuration_update" && item.reasoning?.effort) || []);
  const asksLogprobs = body.top_logprobs > 0 || [body.include].flat().includes(INCLUDE_LOGPROBS);
  const turn = {
    model: body.model,
    messages: withLeftOutNote(messages, toolbox.leftOut),
    ...toolbox.choose(body.tool_choice),
    parallelCalls: body.parallel_tool_calls,
    answerFormat: readAnswerFormat(body.text?.format?.type, body.text?.format, "text.format.schema"),
    effort: readEffort(updates.at(-1) ?? body.reasoning?.effort ?? effortIn(body.chat_template_kwargs)),
    maxTokens: body.max_output_tokens,
    stop: [],
    sampling: fieldsAmong(body, samplingFields),
    logprobs: asksLogprobs ? body.top_logprobs : undefined,
    carriesReasoning: true,
    cacheKey: body.prompt_cache_key,
    ...readSharedFields(body),
  };
  return { turn, toolbox };
}
