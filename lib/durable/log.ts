import { closeSync, openSync, readSync } from '../node-internals/fs';
import { codedError } from '../support/errors';
import { damaged, unlessMissing } from './slot';
import type { OutputChunk } from './types';

const HEADER_BYTES = 32;
const CHUNK_BYTES = 256 * 1024;
const MOST_HEADER_READS = 1000;

/** Offsets in the job's output. native/durable/log.h writes them. */
interface Header {
  start: number;
  end: number;
  lap: number;
  lastLap: number;
}

/** Reads a job's log while its keeper writes it. The keeper never waits for a reader. */
export class LogReader {
  /** Of the next byte. */
  offset: number;
  /** The log's end, at the last call of `next`. */
  seenEnd = 0;
  readonly #path: string;
  readonly #fd: number;

  constructor(path: string, offset: number) {
    const fd = unlessMissing(() => openSync(path, 'r'));
    if (fd === undefined)
      throw codedError(
        'ERR_NO_SUCH_JOB',
        `The job's output is gone: ${path} was removed, or its name used again`,
      );
    this.offset = offset;
    this.#path = path;
    this.#fd = fd;
  }

  get end(): number {
    return this.#header().end;
  }

  /** Undefined if there is no more until the log has grown past `offset`. It reads nothing from `limit` on. */
  next(limit = Infinity): OutputChunk | undefined {
    const { start, end, lap, lastLap } = this.#header();
    const offset = Math.max(this.offset, start);
    this.offset = offset;
    this.seenEnd = end;
    if (offset >= Math.min(end, limit)) return undefined;
    const [first, last] = offset < lap ? [lastLap, lap] : [lap, end];
    const bytes = this.#read(
      Math.min(last - offset, limit - offset, CHUNK_BYTES),
      HEADER_BYTES + offset - first,
    );
    const overwritten = Math.max(0, this.#header().start - offset);
    this.offset += bytes.length;
    if (overwritten >= bytes.length) return undefined;
    return { offset: offset + overwritten, bytes: bytes.subarray(overwritten) };
  }

  close(): void {
    closeSync(this.#fd);
  }

  /** A read can see half of a write, so it takes two that agree. */
  #header(): Header {
    let bytes = this.#read(HEADER_BYTES, 0);
    for (let count = 0; count < MOST_HEADER_READS; count++) {
      const earlier = bytes;
      bytes = this.#read(HEADER_BYTES, 0);
      if (bytes.equals(earlier)) break;
    }
    const at = (index: number): number => Number(bytes.readBigUInt64LE(index * 8));
    const [start, end, lap, lastLap] = [at(0), at(1), at(2), at(3)];
    if (lastLap > start || start > lap || lap > end || !Number.isSafeInteger(end)) throw damaged(this.#path);
    return { start, end, lap, lastLap };
  }

  #read(length: number, position: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.#fd, bytes, 0, length, position) < length) throw damaged(this.#path);
    return bytes;
  }
}
