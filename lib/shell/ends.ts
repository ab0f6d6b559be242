/** Both ends of a text of any length, in memory that follows `limit`. */
export class Ends {
  readonly #limit: number;
  #head = '';
  #tail = '';
  #length = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  push(text: string): void {
    const room = this.#limit - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(Math.max(room, text.length - this.#limit));
    if (this.#tail.length > 2 * this.#limit) this.#tail = this.#tail.slice(-this.#limit);
  }

  /** All that is kept, with nothing to mark a gap. */
  get kept(): string {
    return this.#head + this.#tail;
  }

  get overflows(): boolean {
    return this.#length > this.#limit;
  }

  /** Both ends and a line between them, within the limit if that has room for the line. */
  cut(remark: (omitted: number) => string): { text: string; omitted: number } {
    const marker = (omitted: number): string => `\n[${remark(omitted)}]\n`;
    const half = Math.floor(Math.max(this.#limit - marker(this.#length).length, this.#limit / 2) / 2);
    const head = this.#head.slice(0, half).replace(/[\ud800-\udbff]$/, '');
    const tail = this.kept.slice(this.kept.length - half).replace(/^[\udc00-\udfff]/, '');
    const omitted = this.#length - head.length - tail.length;
    return { text: head + marker(omitted) + tail, omitted };
  }
}
