// The one replacement of a stream's `push`. Streams have no other way to see a chunk without taking it from a later
// reader, to read on past a reader that pushes back, or to stop reading and keep the buffer.
import type { Readable } from 'node:stream';
import type { Cancel } from '../support/timer';

/** `pass` hands the chunk on towards the buffer. Both it and the filter return whether the source is to read on. */
export type PushFilter = (chunk: Buffer | null, pass: () => boolean) => boolean;

/** Bun's pipes push plain arrays of bytes. */
type Chunk = Uint8Array | string;

const FILTERS = Symbol('push filters');

/** Puts `filter` between the stream and its source, ahead of any earlier filter. */
export function filterPushes(stream: Readable & { [FILTERS]?: PushFilter[] }, filter: PushFilter): Cancel {
  if (!stream[FILTERS]) {
    const push = stream.push.bind(stream);
    stream.push = (chunk: Chunk | null, encoding?: BufferEncoding) => {
      const filters = stream[FILTERS]!;
      const bytes = chunk === null ? null : toBuffer(chunk, encoding);
      const from = (at: number): boolean => filters[at]?.(bytes, () => from(at + 1)) ?? push(chunk, encoding);
      return from(0);
    };
  }
  stream[FILTERS] = [filter, ...(stream[FILTERS] ?? [])];
  return () => void (stream[FILTERS] = stream[FILTERS]!.filter((each) => each !== filter));
}

export function toBuffer(chunk: Chunk, encoding: BufferEncoding | null | undefined): Buffer {
  if (typeof chunk === 'string') return Buffer.from(chunk, encoding ?? undefined);
  return Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
}
