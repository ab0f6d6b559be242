import { readSync, writeSync } from '../../node-internals/fs';
import { errorCode } from '../../support/errors';
import { now } from '../../support/timer';
import { requireAddon } from '../../addon/load';

/** As libuv reads, so that a limit on output is passed by as much as in Node at most. */
const CHUNK_BYTES = 65_536;
const LONGEST_WAIT_MS = 2 ** 31 - 1;

const scratch = Buffer.allocUnsafeSlow(CHUNK_BYTES);

export interface PipeListener {
  data(slot: number, chunk: Buffer): void;
  error(error: unknown): void;
}

/** The host's ends of a root's pipes, served without the event loop. They come from the POSIX addon. */
export class BlockingPipes {
  readonly #addon = requireAddon('a pipe');
  readonly #listener: PipeListener;
  /** The slot of each descriptor that is still read. */
  readonly #reading = new Map<number, number>();
  #stdin = -1;
  #unwritten: Buffer;

  constructor(input: Buffer, listener: PipeListener) {
    this.#unwritten = input;
    this.#listener = listener;
  }

  get open(): boolean {
    return this.#reading.size > 0 || this.#stdin !== -1;
  }

  add(slot: number, fd: number): void {
    if (slot > 0) this.#reading.set(fd, slot);
    else this.#stdin = fd;
    if (this.#unwritten.length === 0) this.#closeStdin();
  }

  /** Waits, and serves each pipe that is ready once. False if `now()` has passed `deadline`. */
  turn(deadline: number): boolean {
    const waitMs = Math.min(Math.ceil(deadline - now()), LONGEST_WAIT_MS);
    if (waitMs <= 0) return false;
    for (const fd of this.#addon.awaitDescriptors(
      Int32Array.from(this.#reading.keys()),
      this.#stdin,
      waitMs,
    )) {
      const slot = this.#reading.get(fd);
      if (slot === undefined) this.#write();
      else this.#read(slot, fd);
    }
    return true;
  }

  close(): void {
    this.#closeStdin();
    for (const fd of this.#reading.keys()) this.#addon.closeDescriptor(fd);
    this.#reading.clear();
  }

  #read(slot: number, fd: number): void {
    try {
      const length = readSync(fd, scratch, 0, CHUNK_BYTES, null);
      if (length > 0) return this.#listener.data(slot, Buffer.from(scratch.subarray(0, length)));
    } catch (error) {
      this.#listener.error(error);
    }
    this.#reading.delete(fd);
    this.#addon.closeDescriptor(fd);
  }

  #write(): void {
    try {
      this.#unwritten = this.#unwritten.subarray(writeSync(this.#stdin, this.#unwritten));
      if (this.#unwritten.length > 0) return;
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return;
      this.#listener.error(error);
    }
    this.#closeStdin();
  }

  #closeStdin(): void {
    if (this.#stdin !== -1) this.#addon.closeDescriptor(this.#stdin);
    this.#stdin = -1;
  }
}
