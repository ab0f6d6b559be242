import { requireAddon } from '../addon/load';
import { now } from '../support/timer';
import { PIPE_CAPACITY } from './pipes';

const CHUNK_BYTES = 256 * 1024;
const TURN_MS = 10;

/** On a stream: the descriptor that feeds it. Without libuv a thread watches that, and no turn of the loop waits for it. */
export const SOURCE = Symbol('source');
export interface Sourced {
  readonly [SOURCE]?: Descriptor;
}

/** Every descriptor reads into this. */
let scratch: Buffer | undefined;

/** The host's end of a pipe or a pty, which the POSIX addon reads and writes. It needs no stream, and no libuv. */
export class Descriptor {
  readonly #addon = requireAddon('a pipe');
  readonly #fd: number;
  readonly #onData: ((chunk: Buffer | null) => void) | undefined;
  readonly #scratch: Buffer;
  #reading = true;
  #unwritten:
    { bytes: Uint8Array; done: () => void; wrote: ((count: number) => void) | undefined } | undefined;
  #open = true;
  #referenced = true;

  /**
   * `onData` gets each chunk, which lasts only for the call, and null at the end. Without it nothing is read.
   * `chunkBytes` is for an `onData` that can be slow: it gets smaller chunks, until one turn of the loop has had its time.
   */
  constructor(fd: number, onData?: (chunk: Buffer | null) => void, chunkBytes?: number) {
    scratch ??= Buffer.allocUnsafeSlow(CHUNK_BYTES);
    this.#scratch = chunkBytes ? scratch.subarray(0, chunkBytes) : scratch;
    this.#fd = fd;
    this.#onData = onData;
    const onReady = (): void => {
      if (this.#unwritten) this.write(this.#unwritten.bytes, this.#unwritten.done, this.#unwritten.wrote);
      const until = chunkBytes ? now() + TURN_MS : 0;
      while (this.#reading && this.#read() === chunkBytes && now() < until);
    };
    // The callback is the async resource, which tools such as Jest's --detectOpenHandles ask this.
    onReady.hasRef = (): boolean => this.#open && this.#referenced;
    this.#addon.watchDescriptor(fd, onReady);
    if (!onData) this.setReading(false);
  }

  get open(): boolean {
    return this.#open;
  }

  setReading(reading: boolean): void {
    if (reading === this.#reading) return;
    this.#reading = reading;
    this.#watch();
  }

  /** Reads all that has been written so far, paused or not. */
  takePending(): void {
    for (let total = 0, count = 1; count > 0 && total < PIPE_CAPACITY; total += count) count = this.#read();
  }

  /**
   * One write at a time. `done` comes when all is written or nobody reads any more, perhaps before this returns. `wrote`
   * is told of each part.
   */
  write(bytes: Uint8Array, done: () => void, wrote?: (count: number) => void): void {
    const count = this.#open ? this.#addon.writeDescriptor(this.#fd, bytes) : -1;
    if (count > 0) wrote?.(count);
    const waited = this.#unwritten !== undefined;
    const isDone = count < 0 || count === bytes.length;
    this.#unwritten = isDone ? undefined : { bytes: bytes.subarray(count), done, wrote };
    if (waited === isDone) this.#watch();
    if (isDone) done();
  }

  /** Gives up the write that is under way. */
  dropWrite(): void {
    const unwritten = this.#unwritten;
    if (!unwritten) return;
    this.#unwritten = undefined;
    this.#watch();
    unwritten.done();
  }

  ref(): void {
    this.#referenced = true;
    if (this.#open) this.#addon.referenceDescriptor(this.#fd, true);
  }

  unref(): void {
    this.#referenced = false;
    if (this.#open) this.#addon.referenceDescriptor(this.#fd, false);
  }

  /** Ends the output, although somebody may still write. */
  cutOff(): void {
    if (!this.#open) return;
    this.close();
    this.#onData?.(null);
  }

  close(): void {
    if (!this.#open) return;
    this.#open = false;
    this.#addon.closeDescriptor(this.#fd);
    this.dropWrite();
  }

  #read(): number {
    if (!this.#open) return -1;
    const count = this.#addon.readDescriptor(this.#fd, this.#scratch);
    if (count < 0) this.cutOff();
    else if (count > 0) this.#onData?.(this.#scratch.subarray(0, count));
    return count;
  }

  #watch(): void {
    if (this.#open) this.#addon.setWatched(this.#fd, this.#reading, this.#unwritten !== undefined);
  }
}
