import { constants } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { errorCode } from '../../support/errors';

const MOST_BYTES = 1024 * 1024;

/** The bytes of a regular file of at most 1 MiB. Anything else is refused unread, in words that follow its name. */
export async function readSmallFile(file: string): Promise<Buffer> {
  // Opening a device can have effects, and a FIFO that takes the file's place after this look must not block.
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  const tooLarge = new Error('it is larger than 1 MiB');
  if (stats.size > MOST_BYTES) throw tooLarge;
  const handle = await open(file, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
  const chunks: Buffer[] = [];
  // The stream closes the handle. `end` is the last byte read, so a file that has grown shows itself.
  for await (const chunk of handle.createReadStream({ end: MOST_BYTES })) chunks.push(chunk as Buffer);
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MOST_BYTES) throw tooLarge;
  return bytes;
}

export function isMissing(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '');
}

/** Drops a byte order mark. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error('it is not UTF-8: save it in that encoding', { cause });
  }
}
