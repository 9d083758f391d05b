export { learnFormat, SAMPLE_TOOLS, SAMPLE_TURNS, type SampleTurn, WORDS } from "../markup/learn/index.ts";
export { type ReaderOptions, type ReplyDelta, ReplyReader } from "../markup/reader/reply-reader.ts";
export type { BegunCall } from "../markup/syntax/syntax.ts";
export { GENERIC } from "./built-in/generic.ts";
export { HARMONY } from "./built-in/gpt-oss.ts";
export { FORMATS } from "./built-in/index.ts";
export { type Amendment, amendment } from "./description.ts";
export type { Format } from "./format.ts";
export { formatFrom, formatNamed, formatOfCheckpoint, formatOfTemplate } from "./identify.ts";
