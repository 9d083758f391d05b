import { PieceWriter } from "../calls/piece-writer.ts";
import { holdsArguments } from "../calls/tool-name.ts";
import { Prose } from "../guards/prose.ts";
import type { Delta, MessageKind, Piece, Written } from "../turn/piece.ts";
import { isOnlyVocabulary, readHeader, splitRunOnHeader } from "./header.ts";
import { Lexer } from "./lexer.ts";
import { CALL, CHANNEL, CONSTRAIN, END, END_OF_TEXT, MESSAGE, RETURN, START } from "./tokens.ts";

/** No real header is this long, even with the longest tool name in it twice. Past it, a body has begun. */
const MAX_HEADER = 512;

/** Longer commentary goes out as text, since what is held is lost at a break, and hidden from the guard against filler. */
const MAX_HELD = 2048;
const OPENS_OBJECT = /^\s*\{\s*["'}]/;

const PIECE_TYPES = { reasoning: "reasoning", commentary: "text", answer: "text", call: "arguments" } as const;

interface Body {
  in: "body";
  kind: MessageKind;
  name: string;
  /** The header as it was written. */
  header: string;
  arguments: string;
  /** Kept apart, since reading the end of a string that is still growing copies all of it. */
  endsInBrace: boolean;
  /** Whether a call with nothing in it has no arguments, rather than lost ones. */
  mayBeEmpty: boolean;
  /** Follows a body that is not a call's. */
  prose: Prose;
  /** A control token that is part of the text unless a word follows it, as one does in a header. */
  doubted?: string;
  /** Commentary so far, while it could be the JSON of a call that names no tool. */
  held?: string;
}

type State = { in: "header"; text: string } | Body | { in: "ended"; hasReportedMore: boolean };

export interface ParserOptions {
  /** The names of the declared tools. */
  tools?: readonly string[];
  /** The part of a header with which the prompt ends, after `<|start|>assistant`. */
  header?: string;
  /** The unfinished message with which the prompt ends. A call is told again, from its start. */
  within?: Written;
  /** A call with nothing in it has lost its arguments, rather than having none. */
  requiresArguments?: boolean;
  /**
   * With this, JSON on the commentary channel that ends in `<|call|>` is a call that lacks its recipient, and not text.
   * Where the origin hides the stop token, this function decides.
   */
  couldBeArguments?(json: string): boolean;
}

/**
 * Reads what gpt-oss writes after `<|start|>assistant`. It never throws, takes linear time, and gives the same
 * messages however the text is split.
 *
 * @example
 * const parser = new HarmonyParser({ tools: ["get_weather"] });
 * const pieces = parser.push({ text: rawOutput, finish: "stop" });
 */
export class HarmonyParser {
  readonly #requiresArguments: boolean;
  readonly #couldBeArguments: ParserOptions["couldBeArguments"];
  readonly #lexer = new Lexer({ text: (text) => this.#onText(text), token: (token) => this.#onToken(token) });
  #state: State = { in: "header", text: "" };
  readonly #out: PieceWriter;

  constructor({ tools = [], header = "", within, requiresArguments = false, couldBeArguments }: ParserOptions = {}) {
    this.#couldBeArguments = couldBeArguments;
    this.#out = new PieceWriter(tools, within);
    this.#requiresArguments = requiresArguments;
    if (within)
      this.#state = {
        in: "body",
        kind: within.kind,
        name: within.name ?? "",
        header: "",
        arguments: within.text,
        endsInBrace: within.text.endsWith("}"),
        mayBeEmpty: true,
        prose: proseAfter(within.text),
      };
    this.#lexer.pushText(header);
  }

  /** Takes the next text, or the next events, and gives the pieces that are now certain. */
  push(input: string | Delta | readonly Delta[]): Piece[] {
    for (const { text, ids, tokens, finish } of deltasOf(input)) {
      if (tokens !== undefined) this.#out.pieces.push({ type: "raw", text, tokens });
      if (ids) this.#lexer.pushTokens(text, ids);
      else this.#lexer.pushText(text);
      if (finish) this.#finish(finish);
    }
    return this.#out.pieces.splice(0);
  }

  #onText(text: string): void {
    if (text) this.#settleDoubt(/^[a-z]/.test(text));
    const state = this.#state;
    if (state.in === "header") this.#growHeader(state, text);
    else if (state.in === "ended") this.#afterEnd(state);
    else {
      if (state.kind === "call") state.arguments += text;
      else state.prose.push(text);
      if (text) state.endsInBrace = text.endsWith("}");
      if (state.held === undefined) this.#out.pieces.push({ type: PIECE_TYPES[state.kind], text });
      else this.#hold(state, text);
    }
  }

  #hold(body: Body, text: string): void {
    body.held = (body.held ?? "") + text;
    if (!/^\s*(?:\{|$)/.test(body.held) || body.held.length > MAX_HELD) this.#release(body);
  }

  #release(body: Body): void {
    if (body.held) this.#out.pieces.push({ type: "text", text: body.held });
    body.held = undefined;
  }

  /** Makes a call of JSON on the commentary channel. Which tool it is for, only the model can say. */
  #takeHeldAsCall(isCall: (json: string) => boolean): void {
    const state = this.#state;
    if (state.in !== "body" || !state.held || !OPENS_OBJECT.test(state.held) || !isCall(state.held)) return;
    const call = { name: "", declared: false, lacksRecipient: true, arguments: undefined };
    this.#out.calls.open("");
    this.#out.calls.preview(state.held);
    this.#out.pieces.push({ type: "call", call });
    state.held = undefined;
  }

  #onToken(token: string): void {
    this.#settleDoubt(false);
    if (token === CALL) this.#takeHeldAsCall(() => true);
    const state = this.#state;
    if (state.in === "ended") this.#afterEnd(state);
    else if (token === CALL || token === RETURN || token === END_OF_TEXT) this.#endTurn();
    else if (token === END) this.#onEnd();
    else if (state.in === "header") this.#tokenInHeader(state, token);
    else this.#tokenInBody(state, token);
  }

  /** A call's header with no body at all is a false start, unless the turn ends with it. */
  #onEnd(): void {
    const state = this.#state;
    const isBareHeader = state.in === "header" && splitRunOnHeader(state.text, this.#out.tools)?.body === "";
    this.#endMessage(!isBareHeader);
  }

  #tokenInBody(body: Body, token: string): void {
    const { kind, arguments: written, endsInBrace, prose } = body;
    // Inside a call's JSON, dropping a token could change a value. Inside a sentence, it is being spoken of.
    const isInside = kind === "call" ? written !== "" && !endsInBrace : prose.isInSentence;
    if (token !== START && token !== CHANNEL) {
      if (isInside) this.#onText(token);
      else this.#out.repair("stray_token");
    } else if (!isInside) this.#beginHeader(body, token);
    else if (kind !== "call" && prose.place === "quoted") this.#onText(token);
    else body.doubted = token;
  }

  #settleDoubt(isHeader: boolean): void {
    const state = this.#state;
    if (state.in !== "body" || !state.doubted) return;
    const token = state.doubted;
    state.doubted = undefined;
    if (isHeader) this.#beginHeader(state, token);
    else this.#onText(token);
  }

  /** A header begins with no `<|end|>` before it. */
  #beginHeader({ kind, name, arguments: written }: Body, token: string): void {
    this.#out.repair("malformed_header");
    if (kind === "call" && !written && token === CHANNEL) {
      // The header went on after an early `<|message|>`.
      this.#out.close();
      this.#state = { in: "header", text: ` to=functions.${name}` };
    } else this.#endMessage(false);
    this.#onToken(token);
  }

  #tokenInHeader(state: { text: string }, token: string): void {
    if (token === MESSAGE) this.#open(state.text);
    else if (token === START) this.#endMessage(false);
    else if (token !== CHANNEL && token !== CONSTRAIN) this.#out.repair("stray_token");
    else if (state.text.length < MAX_HEADER) state.text += token;
  }

  #growHeader(state: { text: string }, text: string): void {
    const room = Math.max(0, MAX_HEADER - state.text.length);
    state.text += text.slice(0, room);
    if (text.length <= room) return;
    const { header, body } = splitRunOnHeader(state.text, this.#out.tools) ?? { header: "", body: state.text };
    this.#openRunOn(header, body);
    this.#onText(text.slice(room));
  }

  #open(header: string): void {
    const { kind, recipient = "", holdsValues, repairs } = readHeader(header, this.#out.tools);
    if (kind === "foreign") {
      this.#state = { in: "ended", hasReportedMore: false };
      this.#out.pieces.push({ type: "end" });
      this.#afterEnd(this.#state);
      return;
    }
    for (const name of repairs) this.#out.repair(name);
    const name = this.#out.tools.includes(recipient) ? recipient : recipient.replace(/^functions\./, "");
    this.#state = {
      in: "body",
      kind,
      name,
      header,
      arguments: "",
      endsInBrace: false,
      mayBeEmpty: !holdsValues && !this.#requiresArguments,
      prose: proseAfter(""),
      held: kind === "commentary" && this.#couldBeArguments ? "" : undefined,
    };
    if (kind === "call") this.#out.calls.open(name);
    else this.#out.open(kind);
  }

  #openRunOn(header: string, body: string | undefined): void {
    if (header) this.#out.repair("malformed_header");
    this.#open(header);
    if (body === undefined && this.#state.in === "body") this.#state.mayBeEmpty = false;
    const text = body?.replaceAll(CHANNEL, " ").replaceAll(CONSTRAIN, " ");
    if (text) this.#onText(text);
  }

  /** Ends a header that had no `<|message|>`. If a body ran on in it, that becomes the open message. */
  #endHeader(text: string): void {
    const split = splitRunOnHeader(text, this.#out.tools);
    if (split) this.#openRunOn(split.header, split.body);
    else if (!isOnlyVocabulary(text)) this.#out.repair("stray_text");
  }

  #endMessage(isEnded: boolean): void {
    if (this.#state.in === "header") this.#endHeader(this.#state.text);
    const state = this.#state;
    if (state.in === "ended") return;
    if (state.in === "body") {
      this.#release(state);
      this.#close(state, isEnded);
    }
    this.#state = { in: "header", text: "" };
  }

  #close({ kind, name, header, arguments: written, mayBeEmpty }: Body, isEnded: boolean): void {
    const isLost = (): boolean =>
      (!written.trim() && !(mayBeEmpty && isEnded)) || holdsArguments(header, this.#out.tools, written);
    if (kind === "call") this.#out.calls.end({ name, text: isLost() ? undefined : written, isEnded }, true);
    else this.#out.close();
  }

  #endTurn(): void {
    this.#endMessage(true);
    if (this.#state.in === "ended") return;
    this.#state = { in: "ended", hasReportedMore: false };
    this.#out.pieces.push({ type: "end" });
  }

  #afterEnd(state: { hasReportedMore: boolean }): void {
    if (!state.hasReportedMore) this.#out.repair("text_after_end");
    state.hasReportedMore = true;
  }

  #finish(reason: "stop" | "length"): void {
    this.#lexer.flush();
    this.#settleDoubt(reason === "length");
    if (reason === "length" && this.#state.in === "header" && this.#state.text.includes(CHANNEL)) {
      const split = splitRunOnHeader(this.#state.text, this.#out.tools);
      // One word after the channel may be the start of "to=", or of a content type.
      if (split?.body?.includes(" ")) this.#openRunOn(split.header, split.body);
    }
    const isInCall = this.#state.in === "body" && this.#state.kind === "call";
    if (isInCall) this.#out.repair(reason === "stop" ? "call_token_missing" : "call_cut");
    if (reason === "stop" && this.#couldBeArguments) this.#takeHeldAsCall(this.#couldBeArguments);
    if (reason === "stop") this.#endTurn();
    else if (this.#state.in === "body") this.#release(this.#state);
  }
}

function proseAfter(text: string): Prose {
  const prose = new Prose(false);
  prose.push(text);
  return prose;
}

function deltasOf(input: string | Delta | readonly Delta[]): readonly Delta[] {
  if (typeof input === "string") return [{ text: input }];
  return "text" in input ? [input] : input;
}
