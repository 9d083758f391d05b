import type { PieceWriter } from "../../calls/piece-writer.ts";
import { type CallSink, type RawCall, readCall } from "../../calls/read-call.ts";
import { bareName, holdsArguments, resolveToolName } from "../../calls/tool-name.ts";

/** Where a call was found: in the origin's `tool_calls`, or in the model's text. */
export type Source = "parsed" | "text";

/** Passes calls on from both sources. An origin may parse a call and leave its markup in too, and it is then written once. */
export class CallWriter {
  /** Set when the reply has reached its limit. A call that was not closed is then one that the limit cut. */
  isCut = false;
  readonly #out: PieceWriter;
  readonly #written: Record<Source, WrittenCalls>;
  /** The source whose call is being previewed. */
  #previewed: Source | undefined;

  constructor(out: PieceWriter) {
    this.#out = out;
    this.#written = { parsed: new WrittenCalls(out.tools), text: new WrittenCalls(out.tools) };
  }

  get hasCalls(): boolean {
    return this.#written.parsed.count + this.#written.text.count > 0;
  }

  isPreviewing(source: Source): boolean {
    return this.#previewed === source && this.#out.isInCall;
  }

  /** @param onCall Runs before anything of a call is written. */
  sinkFor(source: Source, onCall: () => void = () => {}): CallSink {
    const out = this.#out;
    const others = this.#written[source === "parsed" ? "text" : "parsed"];
    const open = (name: string): void => out.calls.open(resolveToolName(name, out.tools) ?? bareName(name));
    return {
      open: (name) => {
        onCall();
        // What is previewed may reach the client, so a call that may be a double, or have lost values, is not.
        if (others.count || holdsArguments(name, out.tools, "")) return;
        open(name);
        this.#previewed = source;
      },
      preview: (text) => {
        if (this.isPreviewing(source)) out.calls.preview(text);
      },
      end: (call, isClosed) => {
        onCall();
        if (this.isCut && !isClosed) out.repair("call_cut");
        else if (!others.has(call)) {
          this.#written[source].add(call);
          if (!this.isPreviewing(source)) {
            open(call.name);
            out.calls.preview(call.text ?? "");
          }
          out.calls.end(call, isClosed);
        }
        if (out.isInCall) out.close();
      },
    };
  }
}

/** One source's calls. What they mean is worked out only once the other source has had one too. */
class WrittenCalls {
  count = 0;
  readonly #tools: readonly string[];
  readonly #unread: RawCall[] = [];
  readonly #meanings = new Set<string>();

  constructor(tools: readonly string[]) {
    this.#tools = tools;
  }

  add(call: RawCall): void {
    this.count++;
    this.#unread.push(call);
  }

  has(call: RawCall): boolean {
    const meaningOf = (one: RawCall): string => JSON.stringify(readCall(one, this.#tools).at(-1));
    for (const unread of this.#unread.splice(0)) this.#meanings.add(meaningOf(unread));
    return this.count > 0 && this.#meanings.has(meaningOf(call));
  }
}
