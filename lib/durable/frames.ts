// The framing of the attach protocol and of the events file. native/common/protocol.h is the other side.

const HEADER_BYTES = 4;
const LONGEST_BYTES = 64 * 2 ** 20;

export function frame(...parts: (string | Uint8Array)[]): Buffer {
  const framed = Buffer.concat([Buffer.alloc(HEADER_BYTES), ...parts.map((part) => Buffer.from(part))]);
  framed.writeUInt32LE(framed.length - HEADER_BYTES);
  return framed;
}

/** The messages up to a length of 0, or to one that is cut short. Undefined if the bytes are no frames. */
export function unframe(bytes: Buffer): { messages: string[]; rest: Buffer } | undefined {
  const messages: string[] = [];
  let rest = bytes;
  while (rest.length >= HEADER_BYTES) {
    const end = HEADER_BYTES + rest.readUInt32LE();
    if (end > LONGEST_BYTES) return undefined;
    if (end === HEADER_BYTES || end > rest.length) break;
    if (rest[end - 1] !== 0) return undefined;
    messages.push(rest.toString('utf8', HEADER_BYTES, end));
    rest = rest.subarray(end);
  }
  return { messages, rest };
}

/** A message's name, and then its fields. */
export function fieldsOf(message: string): string[] {
  return message.split('\0').slice(0, -1);
}
