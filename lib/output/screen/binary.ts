// @part screen
// Where in a chunk of output binary data lies. Text in a legacy encoding has no control bytes, and text with NUL or
// unit separators in it is valid UTF-8, so neither counts.
import { isUtf8 } from 'node:buffer';
import { partialAtEnd } from '../characters';

const SAMPLE_BYTES = 256;
/** Binary data can end with this much that is neither a control byte nor text. */
const RAGGED_BYTES = 64;
const ZEROS = Buffer.alloc(3);
const LINE_FEED = 0x0a;

/** Those that no program prints for a terminal. */
function isControlByte(byte: number): boolean {
  return byte < 0x07 || (byte > 0x0f && byte < 0x20 && byte !== 0x1b);
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes.subarray(0, bytes.length - partialAtEnd(bytes, 'utf8')));
}

/** The start of the line in which binary data begins, or -1. */
export function binaryStart(chunk: Buffer): number {
  if (isText(chunk) && !chunk.includes(ZEROS)) return -1;
  for (let at = 0; at < chunk.length; at++) {
    if (!isControlByte(chunk[at]!)) continue;
    const sample = chunk.subarray(at, at + SAMPLE_BYTES);
    if (sample.includes(ZEROS) || (!isText(sample) && sample.filter(isControlByte).length > 2))
      return chunk.lastIndexOf(LINE_FEED, at) + 1;
    at += SAMPLE_BYTES / 2;
  }
  return -1;
}

/** Where the last binary data ends, in a chunk that is known to have some or to follow some. 0 if it has none. */
export function binaryEnd(chunk: Buffer): number {
  const end = chunk.findLastIndex(isControlByte) + 1;
  const rest = chunk.subarray(end, end + RAGGED_BYTES);
  return end === 0 || isText(rest) ? end : end + rest.findLastIndex((byte) => byte > 0x7e) + 1;
}
