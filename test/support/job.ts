// An agent's job as a Chat client sends it, and templates that differ as real ones do in what they make of it.
import { WEATHER } from "./harmony.ts";
import { HERMES } from "./template-model.ts";

export const system = (content) => ({ role: "system", content });
export const user = (content) => ({ role: "user", content });
export const assistant = (content, reasoning) => ({ role: "assistant", content, reasoning });
export const result = (id, content) => ({ role: "tool", tool_call_id: id, content });
export const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

export const weatherIn = (city) => ({ name: WEATHER.function.name, arguments: JSON.stringify({ city }) });

/** An assistant's message that asks for the weather, once for each `[id, city]`. */
export function calling(calls, reasoning) {
  const tool_calls = calls.map(([id, city]) => ({ id, type: "function", function: weatherIn(city) }));
  return { role: "assistant", reasoning, tool_calls };
}

/** One call and its result. */
export const step = (city, text = "Rain.", reasoning = undefined) => [
  calling([[city, city]], reasoning),
  result(city, text),
];

/** The prompt that the model saw, on either route. */
export const seenIn = ({ tokens }) => tokens.map(({ text }) => text).join("");

export const isLateSystem = ({ role }, at) => at > 0 && role === "system";

/**
 * @param keeps Which past thoughts it prints: those `"since the user"` last spoke, `"all"`, or all `"with tools"`.
 * @param option The name and the value of the option that has it print all.
 * @param lateSystem What becomes of a system message after the first: it `"stays"`, is `"lost"`, is `"moved"` to the top,
 *   `"opens no turn"`, `"drops thoughts"` as a user's does, or `"lists the tools"` again.
 */
export function jobTemplate({ keeps = "since the user", option, lateSystem = "stays" } = {}) {
  return ({ messages: sent, tools, chat_template_kwargs: options = {} }) => {
    const others = sent.filter((message, at) => !isLateSystem(message, at));
    const messages = { lost: others, moved: [...sent.filter(isLateSystem), ...others] }[lateSystem] ?? sent;
    const isUsual = keeps === "all" || (keeps === "with tools" && Boolean(tools));
    const keepsAll = option && option[0] in options ? options[option[0]] === option[1] : isUsual;
    const speakers = lateSystem === "drops thoughts" ? ["user", "system"] : ["user"];
    const from = keepsAll ? 0 : messages.findLastIndex(({ role }) => speakers.includes(role));
    const listed = `${JSON.stringify(tools ?? [])}\n`;
    const printed = messages.map((message, at) => {
      const { role, content, reasoning, tool_calls = [] } = message;
      const thought = reasoning && at >= from ? `<think>${reasoning}</think>` : "";
      const calls = tool_calls.map((call) => JSON.stringify(call.function)).join("");
      const again = lateSystem === "lists the tools" && isLateSystem(message, at) ? listed : "";
      return `[${role}]\n${thought}${typeof content === "string" ? content : JSON.stringify(content)}${calls}\n${again}`;
    });
    const opensTurn = lateSystem !== "opens no turn" || messages.at(-1).role !== "system";
    return listed + printed.join("") + (opensTurn ? "[assistant]\n" : "");
  };
}

/** A model named `id` with that template. */
export function jobModel(id, template, fields) {
  return { id, root: HERMES, max_model_len: 40960, template: jobTemplate(template), ...fields };
}

/** The options of a vLLM whose one model, `m`, has that template. Under `lateSystem: "refused"` it refuses one. */
export function jobOrigin(template = {}, fields = {}) {
  const refuses = ({ messages }) =>
    template.lateSystem === "refused" && messages?.some(isLateSystem) && "System message must be at the beginning.";
  return { ownedBy: "vllm", models: [jobModel("m", template, fields)], refuses };
}
