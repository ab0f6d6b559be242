// The framing of ACP and MCP: one JSON message on each line of stdout, which a server shares with its plug-ins,
// its wrapper script and the user's shell profile.
import { withoutEscapes } from '../output/escapes';
import { Collector } from '../output/collector';

const LF = 0x0a;
const CR = 0x0d;
/* oxlint-disable no-control-regex */
/** JSON has these only in escaped form. */
const FOREIGN = /[\0-\x08\x0b\x0c\x0e-\x1f]/;
const BETWEEN_FOREIGN = /[^\0-\x08\x0b\x0c\x0e-\x1f]+/g;
/* oxlint-enable no-control-regex */

/**
 * Cuts a stream into texts that are each a message or noise, in linear time. None is empty, and none has a terminal's
 * escapes, a byte order mark or space around it.
 */
export class MessageLines {
  readonly #limit: number;
  readonly #tooLong: () => Error;
  /** A line that began in an earlier chunk. */
  #begun: Collector | undefined;
  #size = 0;

  /** A line of more than `limit` bytes throws `tooLong()`, once the texts before it have been taken. */
  constructor(limit: number, tooLong: () => Error) {
    this.#limit = limit;
    this.#tooLong = tooLong;
  }

  *push(chunk: Buffer): Generator<string> {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(LF, from);
      const part = chunk.subarray(from, end === -1 ? undefined : end);
      from += part.length + 1;
      this.#size += part.length;
      if (part.length > 0 && this.#size - (part.at(-1) === CR ? 1 : 0) > this.#limit) throw this.#tooLong();
      if (end === -1) (this.#begun ??= new Collector(this.#limit, 'head')).push(part);
      else yield* this.#endLine(part);
    }
  }

  /** A last line needs no line break. */
  end(): Generator<string> {
    return this.#endLine(Buffer.alloc(0));
  }

  /** One text at a time, so that a line costs what it holds and not what divides it. */
  *#endLine(part: Buffer): Generator<string> {
    this.#begun?.push(part);
    const line = this.#begun?.text() ?? part.toString();
    this.#begun = undefined;
    this.#size = 0;
    if (!FOREIGN.test(line)) return yield* afterProgress(line);
    for (const [piece] of withoutEscapes(line).matchAll(BETWEEN_FOREIGN)) yield* afterProgress(piece);
  }
}

/**
 * A progress line ends in CR, so what follows starts a line as well. JSON after other text is no message: servers log
 * their traffic in that form.
 */
function* afterProgress(piece: string): Generator<string> {
  const text = piece.trim();
  if (text.startsWith('{')) return yield text;
  for (const [part] of text.matchAll(/\S[^\r]*/g)) yield part.trimEnd();
}
