import { Store, assertRoom } from './store';
import { headOf, partialAtEnd, partialAtStart, type Encoding } from './characters';
import { escapeControl, escapedTail } from './escapes';

/** Which part of a stream is kept once it passes the limit. `'ends'`: half of the limit for each. */
export type Keep = 'head' | 'tail' | 'ends';

/**
 * Keeps at most `limit` bytes of a stream, in time linear in the stream and with no cost for each chunk in memory.
 * A cut splits no character of `encoding`, whose parts are dropped too. It throws if memory runs out.
 */
export class Collector {
  readonly limit: number;
  readonly #keep: Keep;
  readonly #headLimit: number;
  readonly #encoding: Encoding;
  /** The head, and after it a ring that holds the tail. */
  readonly #store: Store;
  #seen = 0;

  constructor(limit: number, keep: Keep, encoding: Encoding = 'utf8') {
    this.limit = limit;
    this.#keep = keep;
    this.#headLimit = keep === 'ends' ? Math.ceil(limit / 2) : keep === 'head' ? limit : 0;
    this.#encoding = encoding;
    this.#store = new Store(limit);
  }

  /** The length of the stream so far. */
  get seen(): number {
    return this.#seen;
  }

  get truncated(): boolean {
    return this.#seen > this.limit;
  }

  get droppedBytes(): number {
    return this.#seen - this.pieces().reduce((sum, { length }) => sum + length, 0);
  }

  push(chunk: Buffer): void {
    const fitting = Math.min(chunk.length, Math.max(0, this.limit - this.#seen));
    if (fitting > 0) this.#store.write(this.#seen, chunk.subarray(0, fitting));
    const ring = this.limit - this.#headLimit;
    for (let from = Math.max(fitting, chunk.length - ring); from < chunk.length;) {
      const place = this.#placeOf(this.#seen + from);
      const part = chunk.subarray(from, from + this.limit - place);
      this.#store.write(place, part);
      from += part.length;
    }
    this.#seen += chunk.length;
  }

  /** A collector that has what this one would have after `chunk`. */
  with(chunk: Buffer): Collector {
    const copy = new Collector(this.limit, this.#keep, this.#encoding);
    copy.#store.write(0, this.#store.read(0, Math.min(this.#seen, this.limit)));
    copy.#seen = this.#seen;
    copy.push(chunk);
    return copy;
  }

  /** A copy of what is kept. */
  bytes(): Buffer {
    assertRoom(Math.min(this.#seen, this.limit));
    return Buffer.concat(this.pieces());
  }

  /** What is kept of a stream that has ended. */
  text(): string {
    return this.decode({ ended: true }).text;
  }

  /**
   * Until the stream has ended, a last character that has arrived in part is held back.
   * `gapAt` is where in the text the dropped bytes belong, if there are any.
   */
  decode({ ended }: { ended: boolean }): { text: string; gapAt: number } {
    if (this.#seen === 0) return { text: '', gapAt: 0 };
    // A string can take two bytes for each of ours.
    assertRoom(2 * Math.min(this.#seen, this.limit));
    const { StringDecoder } = require('node:string_decoder') as typeof import('node:string_decoder');
    const decoder = new StringDecoder(this.#encoding === 'buffer' ? 'latin1' : this.#encoding);
    const [head = '', ...tail] = this.pieces().map((piece) => decoder.write(piece));
    const text = tail.reduce((all, piece) => all + piece, head);
    // With an odd byte in hand, Node's decoder lets the first half of a UTF-16 pair through.
    const whole = ended ? text + decoder.end() : headOf(text);
    return { text: whole, gapAt: head.length };
  }

  /** Where in `bytes()` the dropped bytes belong, if there are any. */
  get gapAt(): number {
    return this.pieces()[0].length;
  }

  /** The head, and then the tail in order. They last until the next `push`. */
  pieces(): [Buffer, ...Buffer[]] {
    const store = this.#store;
    if (!this.truncated) return [store.read(0, this.#seen)];
    const whole = store.read(0, this.#headLimit);
    const head = whole.subarray(0, whole.length - partialAtEnd(whole, this.#encoding));
    const ring = this.limit - this.#headLimit;
    if (ring === 0) return [head];
    const oldest = this.#placeOf(this.#seen);
    const [older, newer] = [store.read(oldest, this.limit), store.read(this.#headLimit, oldest)];
    const first = Buffer.concat([older, newer], Math.min(ring, 3));
    const partial = partialAtStart(first, this.#seen - ring, this.#encoding);
    return [head, older.subarray(partial), newer.subarray(Math.max(0, partial - older.length))];
  }

  /** Where the ring holds the stream's byte at `offset`. */
  #placeOf(offset: number): number {
    return this.#headLimit + ((offset - this.#headLimit) % (this.limit - this.#headLimit));
  }
}

/** Keeps the last `limit` bytes of a stream, to be shown to people. For the text as it was, use a `Collector`. */
export class Tail extends Collector {
  constructor(limit: number, encoding?: Encoding) {
    super(limit, 'tail', encoding);
  }

  /** Safe to log or show, and no longer than the limit. */
  override text(): string {
    return escapedTail(super.text(), this.limit, escapeControl);
  }

  /** As a message for people: trimmed, and with CRLF as a plain line break. */
  message(): string {
    return escapedTail(super.text().replaceAll('\r\n', '\n').trim(), this.limit, escapeControl);
  }
}
