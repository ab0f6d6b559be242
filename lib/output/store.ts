import { optionalAddon } from '../addon/load';
import { codedError } from '../support/errors';
import { WINDOWS } from '../support/runtime';

const EMPTY = Buffer.alloc(0);
const GROWTH = 8;
/** A large store grows by this much. */
const STEP_BYTES = 1024 * 1024;
/** What output leaves to the host. The engine aborts the process when it is refused memory for its own heap. */
const HEADROOM_BYTES = 128 * 1024 * 1024;

/** Throws unless the host can spare `bytes`. Less than a step is taken for granted. */
export function assertRoom(bytes: number): void {
  if (bytes < STEP_BYTES || WINDOWS || optionalAddon()?.canAllocate(bytes + HEADROOM_BYTES) !== false) return;
  throw codedError('ENOMEM', `The host has no memory for ${bytes} more bytes of output`);
}

/** Up to `capacity` bytes in one piece, which take memory as they are first written, from the start on. */
export class Store {
  readonly #capacity: number;
  #bytes: Buffer = EMPTY;
  /** Under a large store. It has address space for more, and grows in place. */
  #area: ArrayBuffer | undefined;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  write(offset: number, bytes: Buffer): void {
    if (offset + bytes.length > this.#bytes.length) this.#grow(offset + bytes.length);
    this.#bytes.set(bytes, offset);
  }

  /** In place, until the next write. */
  read(from: number, to: number): Buffer {
    return this.#bytes.subarray(from, to);
  }

  #grow(needed: number): void {
    const [before, areaBefore] = [this.#bytes, this.#area];
    const isSmall = needed < STEP_BYTES;
    const wanted = isSmall
      ? Math.min(Math.max(needed, GROWTH * before.length), STEP_BYTES)
      : needed + STEP_BYTES;
    const size = Math.min(wanted, this.#capacity);
    assertRoom(size - before.length);
    if (areaBefore && size <= areaBefore.maxByteLength) {
      areaBefore.resize(size);
      this.#bytes = Buffer.from(areaBefore, 0, size);
      return;
    }
    const maxByteLength = Math.min(GROWTH * size, this.#capacity);
    this.#area = isSmall ? undefined : new ArrayBuffer(size, { maxByteLength });
    this.#bytes = this.#area ? Buffer.from(this.#area, 0, size) : Buffer.allocUnsafe(size);
    this.#bytes.set(before);
    // At once, and not when the garbage collector gets to it.
    areaBefore?.resize(0);
  }
}
