/** A string with one character for each byte. A shell's values and folders need not be UTF-8. */
export type Bytes = string;

export function toBytes(text: string): Bytes {
  return Buffer.from(text).toString('latin1');
}

export function isText(bytes: Bytes): boolean {
  return toBytes(toText(bytes)) === bytes;
}

export function toText(bytes: Bytes): string {
  return Buffer.from(bytes, 'latin1').toString();
}
