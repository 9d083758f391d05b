/** Some tokens and their text: one event of a stream, or what was tokenized in one piece. */
interface Run {
  text: string;
  ids: readonly number[];
}

/**
 * The tokens that follow the template's prompt in a turn's last raw generation. A follow-up sends back as many of
 * them as it can. They are what the origin has cached, and tokenizing their text again would turn a control token
 * that the model only spelled, in reasoning about a page that had it, into the real one.
 */
export class Transcript {
  #runs: Run[] = [];
  #isBroken = false;

  /** Adds an event. From one that has text but no ids on, nothing more can be used. */
  add(text: string, ids: readonly number[] | undefined): void {
    this.#isBroken ||= !ids && text !== "";
    if (ids && !this.#isBroken) this.#runs.push({ text, ids });
  }

  /**
   * Keeps the tokens with which a text begins, and gives them with how much of the text they cover. They may differ from
   * it in white space and escapes, since the text is the turn as the proxy writes it, and the model's own layout is the better one.
   */
  keepStartOf(text: string): { ids: number[]; covered: number } {
    let kept = 0;
    let covered = 0;
    let at = 0;
    for (const [index, run] of this.#runs.entries()) {
      const end = matchAt(text, at, run.text);
      if (end === undefined) break;
      at = end;
      const space = run.text.slice(run.text.trimEnd().length);
      if (run.text === space || !text.startsWith(space, at) || !startsCharacter(this.#runs[index + 1])) continue;
      kept = index + 1;
      covered = at + space.length;
    }
    this.#runs.length = kept;
    this.#isBroken = false;
    return { ids: this.#runs.flatMap(({ ids }) => ids), covered };
  }
}

/** Where a run's last visible character ends in the text, if the text has all its visible characters from `from` on. */
function matchAt(text: string, from: number, run: string): number | undefined {
  let at = from;
  for (const char of run.replace(/[\s\u2060]+/g, "")) {
    while (/[\s\u2060]/.test(text.charAt(at))) at++;
    if (!text.startsWith(char, at)) return undefined;
    at += char.length;
  }
  return at;
}

/** A token that ends inside a character, as " \xE6\x9D" does in " 東", has all its text come with the next run. */
function startsCharacter(next: Run | undefined): boolean {
  return next !== undefined && /^\p{ASCII}+$/u.test(next.text);
}
