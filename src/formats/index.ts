export { type Amendment, amendment } from "./description.ts";
export { GENERIC } from "./families/generic.ts";
export { HARMONY } from "./families/gpt-oss.ts";
export { FORMATS } from "./families/index.ts";
export type { Format } from "./format.ts";
export { formatFrom, formatNamed, formatOfCheckpoint, formatOfTemplate } from "./identify.ts";
export { learnFormat, SAMPLE_TOOLS, SAMPLE_TURNS, type SampleTurn, WORDS } from "./learn/index.ts";
export { type ReaderOptions, type ReplyDelta, ReplyReader } from "./reader/reply-reader.ts";
export type { BegunCall } from "./syntax/syntax.ts";
