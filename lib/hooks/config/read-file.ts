// These calls are synchronous. Most of a load is asking for files that do not exist, and a trip to the thread pool
// costs many times as much as the answer.
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readdirSync,
  readSync,
  statSync,
} from '../../node-internals/fs';
import { isUtf8 } from 'node:buffer';
import { errorCode, errorMessage, unlessThrown } from '../../support/errors';
import type { Fields } from '../answers/decisions';
import { asFields } from '../formats/shared';

const MIB = 1024 * 1024;
/** An agent's own records grow with its use. */
const LARGEST_RECORD_MIB = 64;

/** The bytes of a regular file, or undefined if there is none. Anything else throws, in words that follow its name. */
export function readSmallFile(file: string, mostMib = 1): Buffer | undefined {
  let stats;
  try {
    // Opening a device can have effects, and a FIFO that takes the file's place after this look must not block.
    stats = statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) !== 'ENOTDIR') throw error;
  }
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > mostMib * MIB) throw new Error(`it is larger than ${mostMib} MiB`);
  const fd = openSync(file, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
  try {
    const bytes = Buffer.alloc(stats.size);
    let length = 0;
    for (let got = -1; got !== 0; length += got)
      got = readSync(fd, bytes, length, bytes.length - length, null);
    return bytes.subarray(0, length);
  } finally {
    closeSync(fd);
  }
}

/** Empty for a file that cannot be read. */
export function peek(file: string): string {
  return unlessThrown(() => readSmallFile(file))?.toString() ?? '';
}

/** A JSON object that is read for facts, and holds no hooks. Undefined if the file does not exist. */
export function readRecord(file: string): Fields | undefined {
  try {
    const bytes = readSmallFile(file, LARGEST_RECORD_MIB);
    return bytes && (asFields(JSON.parse(decodeUtf8(bytes).replace('\ufeff', ''))) ?? {});
  } catch (cause) {
    // The parser's message quotes the file, which may hold secrets.
    const why = cause instanceof SyntaxError ? 'it is not valid JSON' : errorMessage(cause);
    throw new Error(`${file} cannot be read: ${why}`, { cause });
  }
}

export function namesIn(folder: string): string[] {
  return (existsSync(folder) && unlessThrown(() => readdirSync(folder).sort())) || [];
}

/** Keeps a byte order mark. */
export function decodeUtf8(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new Error('it is not UTF-8: save it in that encoding');
  return bytes.toString();
}
