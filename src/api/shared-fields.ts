// Request fields that all three APIs take, though none of their specifications has them.
import * as z from "zod";
import { isObject, type JsonObject, type Turn } from "../turn/turn.ts";
import { flag, jsonObject, numeric } from "./field-types.ts";

/** vLLM's own, which go on to the origin. */
const originFields = {
  cache_salt: z.string().optional(),
  priority: numeric(z.int()).optional(),
  chat_template_kwargs: jsonObject.optional(),
};

export const sharedFields = {
  ...originFields,
  stream: flag.default(false),
  tool_stream: flag.optional(),
  store: flag.default(true),
};

type SharedBody = z.output<z.ZodObject<typeof sharedFields>>;

/** What the shared fields say of a turn. */
export function readSharedFields(body: SharedBody): Pick<Turn, "isStreamed" | "streamsCalls" | "store" | "extra"> {
  return {
    isStreamed: body.stream,
    streamsCalls: body.tool_stream,
    store: body.store,
    // vLLM refuses an empty salt, which can only mean none.
    extra: fieldsAmong({ ...body, cache_salt: body.cache_salt || undefined }, originFields),
  };
}

/** The fields of a body that a part of its schema names. */
export function fieldsAmong(body: JsonObject, shape: z.ZodRawShape): JsonObject {
  return Object.fromEntries(
    Object.entries(body).filter(([field, value]) => value !== undefined && Object.hasOwn(shape, field)),
  );
}

/** The effort in `reasoning` or in `chat_template_kwargs`. */
export function effortIn(options: unknown): unknown {
  return isObject(options) ? (options.effort ?? options.reasoning_effort) : undefined;
}
