import type { Delta, Piece } from "../turn/piece.ts";
import { HarmonyParser, type ParserOptions } from "./parser.ts";

/**
 * The Harmony parser as a stream. Each chunk that is written gives exactly one batch of pieces, which may be empty.
 * Input that closes with no `finish` is taken to have stopped, as when an origin swallows the stop token.
 *
 * @example
 * for await (const pieces of rawText.pipeThrough(new HarmonyParserStream({ tools: ["get_weather"] }))) { … }
 */
export class HarmonyParserStream extends TransformStream<string | readonly Delta[], Piece[]> {
  constructor(options?: ParserOptions) {
    const parser = new HarmonyParser(options);
    let hasFinished = false;
    // With less room on either side, back-pressure would be raised and lifted again for every chunk.
    super(
      {
        transform(chunk, controller): void {
          hasFinished ||= typeof chunk !== "string" && chunk.some(({ finish }) => finish);
          controller.enqueue(parser.push(chunk));
        },
        flush(controller): void {
          if (!hasFinished) controller.enqueue(parser.push({ text: "", finish: "stop" }));
        },
      },
      { highWaterMark: 2 },
      { highWaterMark: 2 },
    );
  }
}
