export { GENERIC } from "./built-in/generic.ts";
export { HARMONY } from "./built-in/gpt-oss.ts";
export { FORMATS } from "./built-in/index.ts";
export { type Amendment, amendment } from "./description.ts";
export type { Format } from "./format.ts";
export { formatFrom, formatNamed, formatOfCheckpoint, formatOfTemplate } from "./identify.ts";
