// Where text may be cut. As bytes, only UTF-8 and UTF-16 have characters of more than one byte.

/** `'buffer'`: bytes that are not text. */
export type Encoding = BufferEncoding | 'buffer';

const UTF8 = /^utf-?8$/i;
const UTF16 = /^(utf-?16le|ucs-?2)$/i;

/** How many bytes at the end of `head`, the start of a stream, belong to a character that goes on after it. */
export function partialAtEnd(head: Buffer, encoding: Encoding): number {
  if (UTF16.test(encoding)) {
    const odd = head.length % 2;
    return odd + (isSurrogate(head[head.length - odd - 1], 0xd8) ? 2 : 0);
  }
  if (!UTF8.test(encoding)) return 0;
  let count = 1;
  while (count < 3 && continues(head[head.length - count])) count++;
  // A first byte has as many leading ones as its character has bytes.
  const length = Math.clz32(~((head[head.length - count] ?? 0) << 24));
  return length > count && length <= 4 ? count : 0;
}

/** How many bytes at the start of `tail`, which lies at `offset` in its stream, belong to an earlier character. */
export function partialAtStart(tail: Buffer, offset: number, encoding: Encoding): number {
  if (UTF16.test(encoding)) {
    const odd = offset % 2;
    return odd + (isSurrogate(tail[odd + 1], 0xdc) ? 2 : 0);
  }
  let count = 0;
  if (UTF8.test(encoding)) while (count < 3 && continues(tail[count])) count++;
  return count;
}

/** The start of `text`, in at most `length` UTF-16 units. It never ends in the first half of a surrogate pair. */
export function headOf(text: string, length = text.length): string {
  const head = text.slice(0, length);
  return isSurrogate(head.charCodeAt(head.length - 1) >> 8, 0xd8) ? head.slice(0, -1) : head;
}

/** The end of `text`, in at most `length` UTF-16 units. It never starts with the second half of a surrogate pair. */
export function tailOf(text: string, length: number): string {
  const tail = text.slice(Math.max(0, text.length - length));
  return isSurrogate(tail.charCodeAt(0) >> 8, 0xdc) ? tail.slice(1) : tail;
}

/** The last code point of `text`. */
export function lastCharacter(text: string): string {
  return text.slice(text.codePointAt(text.length - 2)! > 0xffff ? -2 : -1);
}

function continues(byte = 0): boolean {
  return byte >> 6 === 0b10;
}

function isSurrogate(highByte: number | undefined, kind: 0xd8 | 0xdc): boolean {
  return ((highByte ?? 0) & 0xfc) === kind;
}
