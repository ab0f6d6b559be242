import type { Readable } from 'node:stream';
import { bufferedIn, hasEnded } from '../node-internals/streams';
import { isLent } from '../node-internals/lent-streams';
import { Output, RECENT_BYTES } from '../output/output';
import { afterAnyListenerLeaves, observe } from '../support/observe';
import { nextTick, nextTurn } from '../support/timer';
import { readOn } from './drain';
import { filterPushes, toBuffer } from './pushes';

const taps = new WeakMap<Readable, Tap>();

/** The stream's one tap. The encoding of the first call counts. */
export function tapOf(stream: Readable, encoding: BufferEncoding = 'utf8'): Tap {
  if (!taps.has(stream)) taps.set(stream, new Tap(stream, encoding));
  return taps.get(stream)!;
}

/** Whether nobody is reading the stream, in any of the ways that there are. */
export function isUnread(stream: Readable): boolean {
  return stream.listenerCount('data') + stream.listenerCount('readable') === 0;
}

/**
 * Sees each chunk on its way into a stream's buffer. A `'data'` listener would not do: it would start the flow, and
 * so take the chunk from a reader that comes later.
 */
export class Tap extends Output {
  readonly #stream: Readable;
  #readsAhead = false;

  constructor(stream: Readable, encoding: BufferEncoding) {
    super(encoding);
    this.#stream = stream;
    this.ended = stream.destroyed || hasEnded(stream);
    if (stream.readableLength > 0) {
      for (const chunk of bufferedIn(stream)) if (chunk) this.see(toBuffer(chunk, stream.readableEncoding));
    }

    filterPushes(stream, (chunk, pass) => {
      this.see(chunk);
      const wanted = pass();
      if (chunk === null || !this.#readsAhead) return wanted;
      // Node's pipes go by the answer. Bun's read only when they are asked to.
      if (!wanted && process.versions.bun) nextTurn(() => this.#resume());
      return this.#makeRoom();
    });
    observe(stream, 'close', () => this.see(null));
  }

  /** From now on a stream that nobody reads does not block its writer: its oldest bytes make way. */
  override readAhead(): void {
    if (!this.#readsAhead) afterAnyListenerLeaves(this.#stream, () => nextTick(() => this.#resume()));
    this.#readsAhead = true;
    this.#resume();
  }

  #resume(): void {
    const stream = this.#stream;
    if (this.ended || stream.readableFlowing || isLent(stream) || !this.#makeRoom()) return;
    readOn(stream);
  }

  /** Returns whether to read on. A reader that is there loses nothing, however slow it is. */
  #makeRoom(): boolean {
    const excess = this.#stream.readableLength - RECENT_BYTES;
    if (excess <= 0) return true;
    if (!isUnread(this.#stream)) return false;
    this.#stream.read(excess);
    return true;
  }
}
