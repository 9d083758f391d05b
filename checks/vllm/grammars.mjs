// What a scripted model needs to know of the grammar that the engine reports for a generation.

const parsed = (value) => (typeof value === "string" ? JSON.parse(value) : value);

/** The schema of a grammar that allows only JSON, and else undefined. */
export function jsonSchemaOf(grammar) {
  if (grammar?.json) return parsed(grammar.json);
  if (grammar?.json_object) return { type: "object" };
  const format = parsed(grammar?.structural_tag)?.format;
  return format?.type === "json_schema" ? format.json_schema : undefined;
}

/** `format` is a part of one of xgrammar's structural tags. */
function beginningOf(format) {
  switch (format?.type) {
    case "sequence":
    case "or":
      return beginningOf(format.elements[0]);
    case "tags_with_separator":
    case "triggered_tags":
      return format.at_least_one ? beginningOf({ type: "tag", ...format.tags[0] }) : undefined;
    case "tag":
      return format.begin.token ?? (format.begin || undefined);
    case "const_string":
      return format.value;
    case "token":
      return format.token;
    case "json_schema":
      return "{";
    default:
      return undefined;
  }
}

/** The text with which a grammar makes a reply begin. Undefined if it leaves that to the model. */
export function forcedBeginning(grammar) {
  const schema = jsonSchemaOf(grammar);
  if (schema) return schema.type === "array" ? "[" : "{";
  return beginningOf(parsed(grammar?.structural_tag)?.format);
}
