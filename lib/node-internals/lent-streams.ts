import type { Readable } from 'node:stream';

/** Streams that are another process's stdio, so that the host must not read them. */
export const lent = new WeakSet<object>();

export function isLent(stream: Readable): boolean {
  // `child_process` has a mark of its own for them.
  const marks = Object.getOwnPropertySymbols(stream);
  return lent.has(stream) || marks.some((mark) => mark.description === 'kIsUsedAsStdio');
}
