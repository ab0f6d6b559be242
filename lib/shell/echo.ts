/** More rows than this in one `write` are pasted text, of which the last ones are enough. */
const MOST_ROWS = 200;

/**
 * The rows that were last typed on a terminal, so that `until` does not match their echo. A row of output that ends with
 * one is taken for its echo, once. If there was no echo and the program prints the same words, the wait runs on.
 */
export class Echo {
  #rows: string[] = [];

  get isExpected(): boolean {
    return this.#rows.length > 0;
  }

  expect(keys: string): void {
    // oxlint-disable-next-line no-control-regex
    const rows = keys.split(/[\x00-\x1f\x7f]/).map((row) => row.trim());
    if (keys !== '') this.#rows = rows.filter(Boolean).slice(-MOST_ROWS);
  }

  /** `text` without the echo, and how many rows of that it has. */
  remove(text: string): { text: string; seen: number; isComplete: boolean } {
    const lines = text.split('\n');
    let seen = 0;
    for (let at = 0; at < lines.length && seen < this.#rows.length; at++) {
      const [line, row] = [lines[at]!.trimEnd(), this.#rows[seen]!];
      const isLast = at === lines.length - 1;
      // The last line may have only the start of the echo so far.
      let length = isLast ? Math.min(row.length, line.length) : row.length;
      if (isLast) while (length > 0 && !line.endsWith(row.slice(0, length))) length--;
      else if (!line.endsWith(row)) continue;
      if (length > 0) lines[at] = line.slice(0, line.length - length);
      if (!isLast) seen++;
    }
    return { text: lines.join('\n'), seen, isComplete: seen === this.#rows.length };
  }

  /** A reply has had `output`. */
  forget(output: string): void {
    if (this.isExpected) this.#rows.splice(0, this.remove(output).seen);
  }
}
