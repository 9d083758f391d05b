/** The bounds on what a client or an origin can make the Worker hold. docs/operations.md gives the reasons. */
export const LIMITS = {
  bodyBytes: 8 * 1024 * 1024,
  /** Objects and arrays in a body, which take far more memory than their two bytes each. */
  bodyContainers: 300_000,
  bodyDepth: 128,
  /** Fields of all a body's objects together. */
  bodyFields: 500_000,
  /** Fields of a body, a message or a block. No API has a tenth as many, and each costs far more than its few bytes. */
  fields: 1000,
  /** Members of any other object, such as `logit_bias`. */
  mapEntries: 20_000,
  messages: 10_000,
  tools: 1024,
  toolNameLength: 200,
  choices: 8,
  /** The most that `MAX_FOLLOW_UPS` can be set to. */
  followUps: 10,
  stopStrings: 64,
  stopStringLength: 256,
  /** Levels of JSON in a schema. */
  schemaDepth: 64,
  /** Characters that a request's schemas may take once their references are written out. */
  schemaExpansion: 4_000_000,
  /** Characters in one event from an origin. The ids of a raw prompt that it echoes are allowed beside these. */
  originLine: 4 * 1024 * 1024,
  /** Characters of one turn's output, and so of a call that is held until it is whole. */
  outputText: 2 * 1024 * 1024,
} as const;
