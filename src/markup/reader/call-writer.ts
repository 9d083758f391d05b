import { type RawCall, readCall } from "../../calls/read-call.ts";
import { bareName, holdsArguments, resolveToolName } from "../../calls/tool-name.ts";
import type { CallSink } from "../syntax/syntax.ts";
import type { PieceWriter } from "./piece-writer.ts";

/** Where a call was found: in the origin's `tool_calls`, or in the model's text. */
export type Source = "parsed" | "text";

/** Writes calls as pieces. An origin may parse a call and leave its markup in too, and it is then written once. */
export class CallWriter {
  /** Set when the reply has reached its limit. A call that was not closed is then one that the limit cut. */
  isCut = false;
  readonly #out: PieceWriter;
  readonly #tools: readonly string[];
  readonly #written = { parsed: new Set<string>(), text: new Set<string>() };
  /** The source whose call is being previewed. */
  #previewed: Source | undefined;

  constructor(out: PieceWriter, tools: readonly string[]) {
    this.#out = out;
    this.#tools = tools;
  }

  get hasCalls(): boolean {
    return this.#written.parsed.size + this.#written.text.size > 0;
  }

  isPreviewing(source: Source): boolean {
    return this.#previewed === source && this.#out.isInCall;
  }

  /** @param onCall Runs before anything of a call is written. */
  sinkFor(source: Source, onCall: () => void): CallSink {
    const others = this.#written[source === "parsed" ? "text" : "parsed"];
    return {
      open: (name) => {
        onCall();
        // What is previewed may reach the client, so a call that may be a double, or have lost values, is not.
        if (others.size || holdsArguments(name, this.#tools, "")) return;
        this.#open(name);
        this.#previewed = source;
      },
      preview: (text) => {
        if (text && this.isPreviewing(source)) this.#out.pieces.push({ type: "arguments", text });
      },
      end: (call, isClosed) => {
        onCall();
        if (this.isCut && !isClosed) this.#out.repair("call_cut");
        else this.#write(call, source, others);
        if (this.#out.isInCall) this.#out.close();
      },
    };
  }

  #open(name: string): void {
    this.#out.openCall(resolveToolName(name, this.#tools) ?? bareName(name));
  }

  #write(call: RawCall, source: Source, others: ReadonlySet<string>): void {
    const pieces = readCall(call, this.#tools);
    const identity = JSON.stringify(pieces.at(-1));
    if (others.has(identity)) return;
    this.#written[source].add(identity);
    if (!this.isPreviewing(source)) {
      this.#open(call.name);
      if (call.text) this.#out.pieces.push({ type: "arguments", text: call.text });
    }
    this.#out.pieces.push(...pieces);
  }
}
