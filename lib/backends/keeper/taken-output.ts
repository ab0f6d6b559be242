/** What a keeper has read from its job's pty, on the way to the stream. On macOS a root's exit waits for that. */
export class TakenOutput {
  readonly #chunks: Buffer[] = [];
  #reader: ((chunk: Buffer) => void) | undefined;

  add(chunk: Buffer): void {
    if (this.#reader) this.#reader(chunk);
    else this.#chunks.push(chunk);
  }

  /** `reader` gets what has come so far, and all that follows. */
  read(reader: (chunk: Buffer) => void): void {
    this.#reader = reader;
    for (const chunk of this.#chunks.splice(0)) reader(chunk);
  }
}
