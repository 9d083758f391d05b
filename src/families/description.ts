// A family of models as data: what it writes, and what its chat template takes. docs/models.md has an example.
import * as z from "zod";
import { EFFORT_LEVELS } from "../turn/effort.ts";
import { ADAPTATIONS } from "./adaptation-names.ts";

/** Text as the model writes it, with its white space. A reader takes any white space at its ends. */
const text = z.string().max(200);
const marker = text.regex(/\S/, "Expected a marker, and not only white space");
const options = z.record(z.string(), z.unknown());
const list = <Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> => z.array(item).max(64).readonly();

const tags = z.strictObject({ open: marker, close: text });

/** The tags around calls. A model may leave any of them out. */
const frame = z.strictObject({
  /** Around all the calls of a turn. */
  section: tags.optional(),
  /** Around each call. */
  wrapper: tags.optional(),
  /** Between two calls. */
  separator: text.optional(),
  /** Any tag that begins so and has no attribute opens a section, for models that misspell its name. */
  sectionPrefix: marker.optional(),
  /**
   * Calls that count only as the start of a reply. That is `"usual"` where the model is taught to write so. It is a
   * `"slip"` where it has left out its tags or made one up, and then the calls must be the whole reply.
   */
  bare: z.enum(["usual", "slip"]).optional(),
});

/** A run of tagged parameters, each with a key and bare text for its value. */
const taggedArguments = z.strictObject({
  syntax: z.literal("tagged"),
  /** What comes before the key. */
  open: marker,
  /** The key is an attribute's value. */
  isQuoted: z.boolean().optional(),
  /** The attribute that states a value's type, with `{type}` or `{isString}` in it. Without one, the schema decides. */
  typeAttribute: marker.optional(),
  /** What ends the key. */
  end: marker,
  /** A tag of the value's own, after that. */
  valueOpen: marker.optional(),
  /** A line break at each end of a value is not part of it. */
  isPadded: z.boolean().optional(),
  /** A value is XML's text: a CDATA section, or characters with entities among them. */
  isXml: z.boolean().optional(),
  /** What follows the value. */
  close: marker,
});

/** Nested elements, each named for its key. */
const elementArguments = z.strictObject({
  syntax: z.literal("elements"),
  /** What stands before every tag, and so tells it from a `<` in a value. */
  prefix: marker,
  /** The name of an array's elements. */
  item: marker,
});

const argumentsShape = z.discriminatedUnion("syntax", [
  z.strictObject({ syntax: z.literal("json"), isFenced: z.boolean().optional() }),
  /** Like JSON, but keys are bare, and a token of its own stands around each string. */
  z.strictObject({ syntax: z.literal("quoted"), quote: marker }),
  taggedArguments,
  elementArguments,
]);

/** A call whose name stands in a header, ahead of its arguments. */
const namedCalls = frame.extend({
  syntax: z.literal("named"),
  /** What comes before the name. */
  open: marker,
  /** Shorter forms of `open` that the model also writes. A word with which `open` ends, such as `call:`, may follow them. */
  alsoOpens: list(marker).optional(),
  /** The call's id comes first, and this marker ends it. */
  afterId: marker.optional(),
  /** The name is an attribute's value. */
  isQuoted: z.boolean().optional(),
  /** A word that, where the name should be, shows the call to be of another shape. */
  notName: marker.optional(),
  /** Follows the name. `{index}` counts the conversation's calls from 0, and `{position}` the turn's from 1. */
  suffix: marker.optional(),
  /** A marker that may follow the name, with an id after it. */
  idMarker: marker.optional(),
  /** What ends the header. */
  end: text,
  arguments: argumentsShape,
  /** Tags in which the model may write all the arguments as one JSON object instead. */
  jsonBlock: tags.optional(),
  /** What follows the arguments. */
  close: text,
});

/** A call as one JSON object, which holds both its name and its arguments. */
const envelopeCalls = frame.extend({
  syntax: z.literal("envelope"),
  /** The members that the model writes. With no `name`, the tool's name is the only key, as in `{"f": {…}}`. */
  keys: z
    .strictObject({ name: marker, arguments: marker, index: marker })
    .partial()
    .refine((keys) => !keys.name === !keys.arguments, "Expected both name and arguments, or neither"),
  /** The calls are written in one array. A reader takes an array or single objects either way. */
  isList: z.boolean().optional(),
});

/** Calls as Python writes them. */
const pythonCalls = frame.extend({
  syntax: z.literal("python"),
  /** The calls are written in one list. Inside a section, a reader takes them with or without it. */
  isList: z.boolean().optional(),
});

const callShape = z.discriminatedUnion("syntax", [namedCalls, envelopeCalls, pythonCalls]);

const block = z.strictObject({
  open: marker,
  close: marker,
  /** Other markers that the model also writes for it. */
  also: list(z.strictObject({ open: marker, close: marker })).optional(),
});

const think = block.extend({
  /** The white space that the template prints after each marker. */
  afterOpen: text.default(""),
  afterClose: text.default(""),
  /** Whether the prompt usually ends inside the reasoning. It counts when the origin cannot be asked. */
  isOpenedByTemplate: z.boolean().optional(),
});

const templateRules = z.strictObject({
  /** Made up front, for every request. A sample can show that `system-first` is not needed. */
  adaptations: list(z.enum(ADAPTATIONS)).optional(),
  /** The levels that `reasoning_effort` may have. Without this, a client's level is sent as it is. */
  efforts: list(z.enum(EFFORT_LEVELS)).optional(),
  /**
   * The `chat_template_kwargs` that turn thinking off and on, if the template has such a switch. Where their names are
   * a guess, an effort alone does not send `on`.
   */
  thinkingSwitch: z.strictObject({ off: options, on: options.optional(), isGuess: z.boolean().optional() }).optional(),
  /** It prints the thoughts of earlier questions too, in a request with tools. This counts where no sample shows it. */
  keepsThoughts: z.boolean().optional(),
  /** It tells the model the request's `tool_choice`, so the model obeys `none`. */
  printsToolChoice: z.boolean().optional(),
  /** The id under which it must see a past call: text with `{name}` and `{index}` in it, or `nine-characters`. */
  callId: marker.regex(/\{index\}|^nine-characters$/, "Expected {index} in it, or nine-characters").optional(),
});

export const description = z.strictObject({
  template: templateRules,
  think: think.optional(),
  /** Only where an answer has markers of its own. `alsoCloses` may follow it, or the calls. */
  answer: block.extend({ alsoCloses: marker.optional() }).optional(),
  /** Where the thought, the answer and each call are messages of their own. */
  messages: z
    .strictObject({
      start: marker,
      end: marker,
      /** What opens a call's message, ahead of its markup, with `{name}` in it. */
      callHeader: marker.includes("{name}").optional(),
    })
    .optional(),
  /** The ways in which it writes calls, the usual one first. */
  calls: list(callShape),
  /** Markers that a server drops unless it is asked to keep them. */
  specialTokens: list(marker),
  stopTokens: list(marker),
  /** The markers of its turns and roles, or how they begin. In a client's text they are kept from becoming tokens. */
  turnMarkers: list(marker),
});

/** What `MODELS` takes and what is learned: a description, or the parts of one that differ from a built-in format. */
export const amendment = description.partial().extend({ extends: z.string().optional() });

export type Description = z.output<typeof description>;
export type Amendment = z.output<typeof amendment>;
export type Tags = z.output<typeof tags>;
export type Frame = z.output<typeof frame>;
export type TaggedArguments = z.output<typeof taggedArguments>;
export type ElementArguments = z.output<typeof elementArguments>;
export type ArgumentsShape = z.output<typeof argumentsShape>;
export type NamedCalls = z.output<typeof namedCalls>;
export type EnvelopeCalls = z.output<typeof envelopeCalls>;
export type PythonCalls = z.output<typeof pythonCalls>;
export type CallShape = z.output<typeof callShape>;
export type ThinkMarkers = z.output<typeof think>;
export type TemplateRules = z.output<typeof templateRules>;

/** Puts values in the places that a description's text has for them, such as `{name}`. */
export function filled(pattern: string, values: Record<string, string | number | boolean>): string {
  return pattern.replace(/\{(\w+)\}/g, (place, key: string) => String(values[key] ?? place));
}

/**
 * Whether prose or a file might hold this marker, as it might `</s>` or `<function name=` but hardly `<|im_end|>`. That
 * is a matter of spelling alone: MiniCPM5's `<function` is a special token, and DeepSeek's `<｜tool▁sep｜>` is none.
 */
export function mayBeText(marker: string): boolean {
  return !/[|｜:A-Z~]|^\]/.test(marker);
}

/** Every pair of markers in which a model writes its thought or its answer, the usual one first. */
export function pairsOf(described: z.output<typeof block> | undefined): Tags[] {
  return described ? [described, ...(described.also ?? [])] : [];
}
