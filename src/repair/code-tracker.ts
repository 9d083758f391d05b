/** Follows Markdown as it arrives, to know whether the next character is quoted as code or stands in a table. */
export class CodeTracker {
  /** The run of backticks or tildes that opened the current code, or "" outside code. */
  #opener = "";
  #isFence = false;
  /** A run that may still grow, and whether it began its line. */
  #run = "";
  #runBeginsLine = false;
  /** The line's first visible character. */
  #lineStart = "";

  push(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      if (this.#run && char !== this.#run.charAt(0)) this.#endRun();
      if (char === "`" || char === "~") {
        if (!this.#run) this.#runBeginsLine = !this.#lineStart;
        this.#run += char;
      }
      if (char === "\n") this.#endLine();
      else if (!this.#lineStart && char > " ") this.#lineStart = char;
    }
  }

  /** Whether a character that is neither a backtick nor a tilde would now be inside code. */
  inCode(): boolean {
    this.#endRun();
    return this.#opener !== "";
  }

  inTableRow(): boolean {
    return this.#lineStart === "|" || this.#lineStart === "│";
  }

  #endRun(): void {
    const run = this.#run;
    this.#run = "";
    if (!run) return;
    const isFence = run.length >= 3 && this.#runBeginsLine;
    if (this.#opener) {
      const closes = this.#isFence ? run.startsWith(this.#opener) : run === this.#opener;
      if (closes) this.#opener = "";
    } else if (isFence || run.startsWith("`")) {
      this.#opener = run;
      this.#isFence = run.length >= 3;
    }
  }

  /** Inline code ends with its line, so that one stray backtick does not hide the rest of a reply. */
  #endLine(): void {
    this.#lineStart = "";
    if (!this.#isFence) this.#opener = "";
  }
}
