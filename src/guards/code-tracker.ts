const CODE_INDENT = 4;

/** Follows Markdown as it arrives, to know whether the next character is quoted as code or stands in a table. */
export class CodeTracker {
  /** The run of backticks or tildes that opened the current code, or "" outside code. */
  #opener = "";
  #isFence = false;
  /** The last letter after a run of three in mid-line, while those letters may name a language, as in "Like so: ```js". */
  #info: string | undefined;
  /** A run that may still grow. */
  #runChar = "";
  #runLength = 0;
  #runBeganLine = false;
  /** The line's first visible character, and the spaces before it. */
  #lineStart = "";
  #indent = 0;
  /** Indented code begins only after a blank line that follows some text. */
  #hasText = false;
  #mayIndentCode = false;

  push(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      if (this.#runLength && char !== this.#runChar) this.#endRun(char);
      if (char === "`" || char === "~") {
        if (!this.#runLength) this.#runBeganLine = !this.#lineStart;
        this.#runChar = char;
        this.#runLength++;
      }
      if (this.#info !== undefined && char !== "\n") this.#info = /\w/.test(char) ? char : undefined;
      if (char === "\n") this.#endLine();
      else if (!this.#lineStart && char === " ") this.#indent++;
      else if (!this.#lineStart && char > " ") this.#lineStart = char;
    }
  }

  /** Whether a character that is neither a backtick nor a tilde would now be inside code. */
  inCode(): boolean {
    this.#endRun("");
    return this.#opener !== "" || this.#isIndentedCode();
  }

  /** The same, for code between fences. */
  inFence(): boolean {
    return this.inCode() && this.#opener !== "" && this.#isFence;
  }

  inTableRow(): boolean {
    return this.#lineStart === "|" || this.#lineStart === "│";
  }

  #isIndentedCode(): boolean {
    return this.#mayIndentCode && this.#indent >= CODE_INDENT;
  }

  #endRun(next: string): void {
    const run = this.#runChar.repeat(this.#runLength);
    this.#runLength = 0;
    if (!run) return;
    if (this.#opener) {
      // Three backticks in the middle of a line of fenced code are part of that code.
      const closesFence = run.startsWith(this.#opener) && (this.#runBeganLine || next === "\n");
      if (this.#isFence ? closesFence : run === this.#opener) this.#opener = "";
      return;
    }
    this.#isFence = run.length >= 3 && this.#runBeganLine;
    this.#info = run === "```" ? "" : undefined;
    const isLoneBacktick = run === "`" && next === " ";
    if (this.#isFence || (run.startsWith("`") && !isLoneBacktick)) this.#opener = run;
  }

  /** Inline code ends with its line, so that a stray run of backticks does not hide the rest of a reply. */
  #endLine(): void {
    this.#hasText ||= this.#lineStart !== "";
    this.#mayIndentCode = this.#lineStart ? this.#isIndentedCode() : this.#hasText;
    this.#lineStart = "";
    this.#indent = 0;
    this.#isFence ||= Boolean(this.#info);
    this.#info = undefined;
    if (!this.#isFence) this.#opener = "";
  }
}
