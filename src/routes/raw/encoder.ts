import type { Outcome, Tokenizer } from "../../origin/tokenizer.ts";
import { JOINER } from "../../prompt/escape.ts";
import { anyOf } from "../../text/any-of.ts";

/** Turns the text of a raw prompt into ids, with the origin's tokenizer. */
export class Encoder {
  readonly #tokenizer: Tokenizer;
  readonly #markerIds: Record<string, number>;
  #joinerIds: Promise<number[]> | undefined;

  /** @param markerIds The ids of markers that the tokenizer would take for ordinary text. */
  constructor(tokenizer: Tokenizer, markerIds: Record<string, number> = {}) {
    this.#tokenizer = tokenizer;
    this.#markerIds = markerIds;
  }

  /** The ids of a text, in which every marker that is not escaped is a control token. */
  async encode(text: string): Promise<Outcome<number[]>> {
    const markers = Object.keys(this.#markerIds);
    const parts = markers.length ? text.split(new RegExp(`(${anyOf(markers)})`)) : [text];
    const ids: number[][] = [];
    for (const [index, part] of parts.entries()) {
      const markerId = index % 2 ? this.#markerIds[part] : undefined;
      if (markerId !== undefined) ids.push([markerId]);
      else if (part) {
        const outcome = await this.#tokenizer.tokenize(part);
        if (outcome.is !== "served") return outcome;
        ids.push(outcome.value.ids);
      }
    }
    return { is: "served", value: ids.flat() };
  }

  /**
   * Takes the escapes out of some ids. What they broke up stays in ordinary tokens, and the model sees it as it was
   * written. An escape that shares a token with its neighbour stays, and is undone in the reply.
   */
  async withoutEscapes(ids: number[]): Promise<number[]> {
    this.#joinerIds ??= this.#findJoinerIds();
    const joiner = await this.#joinerIds;
    if (!joiner.length) return ids;
    const kept: number[] = [];
    for (let at = 0; at < ids.length; ) {
      if (joiner.every((id, offset) => ids[at + offset] === id)) at += joiner.length;
      else kept.push(ids[at++] as number);
    }
    return kept;
  }

  /** Some tokenizers put a space before any text, so the escape is tokenized where it stands: after a bracket. */
  async #findJoinerIds(): Promise<number[]> {
    const idsOf = async (text: string): Promise<number[]> => (await this.#tokenizer.tokenize(text)).value?.ids ?? [];
    const [bracket, both] = await Promise.all([idsOf("<"), idsOf(`<${JOINER}`)]);
    return bracket.length && bracket.every((id, at) => both[at] === id) ? both.slice(bracket.length) : [];
  }
}
