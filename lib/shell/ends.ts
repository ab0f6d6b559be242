import { headOf, tailOf } from '../output/characters';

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

  /** Once no more will come: keeps what `within` can give, and lets go of the strings that it was sliced from. */
  shrink(): void {
    const own = (text: string): string => JSON.parse(JSON.stringify(text)) as string;
    const half = Math.ceil(this.#limit / 2);
    if (this.overflows) [this.#head, this.#tail] = [this.#head.slice(0, half), this.kept.slice(-half)];
    [this.#head, this.#tail] = [own(this.#head), own(this.#tail)];
  }

  /** All of it, or else both ends and a line between them, within `limit` if that has room for the line. */
  within(limit: number, remark: (omitted: number) => string): { text: string; omitted: number } {
    if (this.#length <= limit) return { text: this.kept, omitted: 0 };
    const marker = (omitted: number): string => `\n[${remark(omitted)}]\n`;
    const half = Math.floor(Math.max(limit - marker(this.#length).length, limit / 2) / 2);
    const head = headOf(this.#head, half);
    const tail = tailOf(this.kept, half);
    const omitted = this.#length - head.length - tail.length;
    return { text: head + marker(omitted) + tail, omitted };
  }
}
