// Request fields that all three APIs take, though none of their specifications has them.
import * as z from "zod";
import { isObject, type JsonObject, type Turn } from "../turn/turn.ts";
import { flag, ifUsable, jsonObject, numeric } from "./field-types.ts";

/** vLLM's own, which go on to the origin. */
export const originFields = {
  cache_salt: z.string().optional(),
  priority: numeric(z.int()).optional(),
  chat_template_kwargs: jsonObject.optional(),
};

export const sharedFields = {
  cache_salt: ifUsable(z.string().min(1)),
  priority: ifUsable(originFields.priority),
  chat_template_kwargs: ifUsable(originFields.chat_template_kwargs),
  stream: flag.default(false),
  tool_stream: ifUsable(flag),
  store: flag.default(true),
};

type SharedBody = z.output<z.ZodObject<typeof sharedFields>>;

/** What the shared fields say of a turn. */
export function readSharedFields(body: SharedBody): Pick<Turn, "isStreamed" | "streamsCalls" | "store" | "extra"> {
  return {
    isStreamed: body.stream,
    streamsCalls: body.tool_stream,
    store: body.store,
    extra: fieldsAmong(body, originFields),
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
