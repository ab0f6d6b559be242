import { Readable } from 'node:stream';
import { STDERR_TAIL_BYTES } from './exit-error';
import { Collector, Tail } from '../output/collector';

/** How much waits for a reader that has not come yet. */
const UNREAD_BYTES = 1024 * 1024;

/**
 * A server's stderr. While somebody listens it loses nothing, and pushes back as any stream does. While nobody does
 * it keeps the last bytes, so that the server is never stuck in a write.
 */
export class ServerStderr extends Readable {
  readonly tail = new Tail(STDERR_TAIL_BYTES);
  #source: Readable | undefined;
  #unread: Collector | undefined;
  #wanted = false;
  #pushesBack = true;

  constructor() {
    super();
    this.once('close', () => this.#letFlow());
  }

  get isUsed(): boolean {
    return this.#source !== undefined;
  }

  /** Once the job has `ended` there is nobody to hold up, and the rest is taken at once. */
  follow(source: Readable, ended: Promise<unknown>): void {
    this.#source = source;
    source.on('data', (chunk: Buffer) => this.#take(chunk));
    source.once('close', () => {
      this.#flush();
      this.push(null);
    });
    void ended.then(() => this.#letFlow());
  }

  /** A reader that leaves, as by `unpipe()`, leaves the stream paused. Node's streams emit no `'removeListener'`. */
  override removeListener(...parameters: Parameters<Readable['removeListener']>): this {
    super.removeListener(...parameters);
    if (!this.#isHeard()) this.#source?.resume();
    return this;
  }

  override off(...parameters: Parameters<Readable['removeListener']>): this {
    return this.removeListener(...parameters);
  }

  override _read(): void {
    this.#wanted = true;
    this.#flush();
    this.#source?.resume();
  }

  #take(chunk: Buffer): void {
    this.tail.push(chunk);
    if (!this.#wanted && !this.#isHeard())
      return (this.#unread ??= new Collector(UNREAD_BYTES, 'tail')).push(chunk);
    this.#flush();
    this.#hand(chunk);
    if (!this.#wanted && this.#pushesBack && this.#isHeard()) this.#source?.pause();
  }

  #flush(): void {
    const unread = this.#unread?.bytes();
    this.#unread = undefined;
    if (unread) this.#hand(unread);
  }

  #hand(chunk: Buffer): void {
    // A reader can ask for more from within `push`.
    this.#wanted = false;
    if (this.push(chunk)) this.#wanted = true;
  }

  #isHeard(): boolean {
    return !this.destroyed && this.listenerCount('data') + this.listenerCount('readable') > 0;
  }

  #letFlow(): void {
    this.#pushesBack = false;
    this.#source?.resume();
  }
}
