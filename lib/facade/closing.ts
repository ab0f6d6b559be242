import type { Readable, Writable } from 'node:stream';
import { isLent } from '../node-internals/lent-streams';
import { nextTick } from '../support/timer';
import { THREW, afterListenersRemoved, observe } from '../support/observe';
import { Mirror } from './mirror';

/** Counts down to a child's `'close'`, which waits for the root's end, each output stream and the ipc channel. */
export class Closing {
  readonly #outputs: Readable[];
  readonly #closed: () => void;
  #open = 1;
  #rootEnded = false;

  constructor(stdio: readonly (Readable | Writable | null | undefined)[], closed: () => void) {
    this.#closed = closed;
    this.#outputs = stdio.slice(1).filter((stream): stream is Readable => stream?.closed === false);
    for (const stream of this.#outputs) {
      const closed = this.hold();
      observe(stream, 'close', closed);
      if (stream instanceof Mirror) stream.whenLeftUnread(closed);
      observe(stream, THREW, () => nextTick(() => goOn(stream)));
      // That also takes a stream out of flowing mode, a tick later.
      afterListenersRemoved(stream, () => this.#rootEnded && nextTick(() => drainUnread(stream)));
    }
  }

  /** Returns the function that ends this hold. */
  hold(): () => void {
    let held = true;
    this.#open++;
    return () => {
      if (!held) return;
      held = false;
      this.#closeOne();
    };
  }

  /** After the exit or the failure. Whoever starts to read within this tick still gets all of the output. */
  rootEnded(): void {
    if (this.#rootEnded) return;
    this.#rootEnded = true;
    nextTick(() => this.#outputs.forEach(drainUnread));
    this.#closeOne();
  }

  #closeOne(): void {
    if (--this.#open === 0) this.#closed();
  }
}

/** Output that nobody reads would hold `'close'` back for ever. */
function drainUnread(stream: Readable): void {
  if (stream instanceof Mirror && stream.isUntouched) return;
  if (stream.readable && !isLent(stream)) stream.resume();
}

/** Does what the stream was about to when its listener threw: to close after its end, or to hand out what it holds. */
function goOn(stream: Readable): void {
  if (stream.readableEnded) stream.destroy();
  else while (stream.readableFlowing && stream.read() !== null);
}
