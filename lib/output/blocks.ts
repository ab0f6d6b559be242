import { optionalAddon } from '../addon/load';
import { codedError } from '../support/errors';
import { WINDOWS } from '../support/runtime';

const BLOCK_BYTES = 1024 * 1024;
/** What output leaves to the host. The engine aborts the process when it is refused memory for its own heap. */
const HEADROOM_BYTES = 128 * 1024 * 1024;

/** Throws unless the host can spare `bytes`. Less than a block is taken for granted. */
export function assertRoom(bytes: number): void {
  if (bytes < BLOCK_BYTES || WINDOWS || optionalAddon()?.canAllocate(bytes + HEADROOM_BYTES) !== false)
    return;
  throw codedError('ENOMEM', `The host has no memory for ${bytes} more bytes of output`);
}

/** Up to `capacity` bytes, which take memory as they are first written, from the start on. */
export class Blocks {
  readonly #capacity: number;
  readonly #blocks: Buffer[] = [];

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  write(offset: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length;) {
      const [index, start] = [Math.floor((offset + done) / BLOCK_BYTES), (offset + done) % BLOCK_BYTES];
      done += bytes.copy(this.#blockFor(index, start + bytes.length - done), start, done);
    }
  }

  /** In place. */
  read(from: number, to: number): Buffer[] {
    const pieces: Buffer[] = [];
    for (let at = from; at < to; at += pieces.at(-1)!.length) {
      const start = at % BLOCK_BYTES;
      pieces.push(this.#blocks[Math.floor(at / BLOCK_BYTES)]!.subarray(start, start + to - at));
    }
    return pieces;
  }

  /** The first block grows in steps, since most outputs are small. */
  #blockFor(index: number, needed: number): Buffer {
    const block = this.#blocks[index];
    const most = Math.min(BLOCK_BYTES, this.#capacity - index * BLOCK_BYTES);
    if (block && block.length >= Math.min(needed, most)) return block;
    const size = index > 0 ? most : Math.min(most, Math.max(needed, 8 * (block?.length ?? 0)));
    assertRoom(size);
    const grown = (this.#blocks[index] = Buffer.allocUnsafe(size));
    block?.copy(grown);
    return grown;
  }
}
