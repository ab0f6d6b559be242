import { Stream, type Readable } from 'node:stream';

/** Whether the end has been pushed. `readableEnded` tells only once a reader has caught up. */
export function hasEnded(stream: Readable): boolean {
  return (stream as { _readableState?: { ended: boolean } })._readableState?.ended === true;
}

/** What has been pushed and not read. Empty where the runtime does not show it. */
export function bufferedIn(stream: Readable): Iterable<Uint8Array | string | null> {
  return (stream as { readableBuffer?: Iterable<Uint8Array | string | null> }).readableBuffer ?? [];
}

/** Whether it is a stream on an open libuv handle, which `child_process` can pass on. */
export function isOpenStream(value: unknown): value is Stream {
  return value instanceof Stream && Boolean((value as { _handle?: unknown })._handle);
}
