import { StringDecoder } from 'node:string_decoder';
import { withMovesAsSpaces, withoutEscapes } from './escapes';
import { matcherOf, type Matcher } from './matcher';

/** How far before a new chunk a match may start. It bounds the work for each chunk, and the memory. */
const WINDOW = 16 * 1024;
/** An escape that has not ended after this many characters is text. */
const LONGEST_ESCAPE = 4096;
/** The start of a control sequence, of a string such as a title or a link, or of a short escape. */
// oxlint-disable-next-line no-control-regex
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;

/** Looks for a pattern in one stream's text, with its colours removed, wherever the chunks were cut. */
export class Search {
  readonly #match: Matcher;
  readonly #window: number;
  readonly #decoder: StringDecoder;
  #text = '';
  /** 1 once the text has lost its start: the character before the window stays, for `^` and `\b` to see. */
  #from = 0;
  #unfinished = '';

  constructor(wanted: string | RegExp, encoding: BufferEncoding) {
    this.#match = matcherOf(wanted);
    this.#window = typeof wanted === 'string' ? wanted.length : WINDOW;
    this.#decoder = new StringDecoder(encoding);
  }

  /** Takes the next chunk, and returns the first match in it and in the window before it. */
  feed(chunk: Buffer): RegExpExecArray | null {
    const raw = this.#unfinished + this.#decoder.write(chunk);
    this.#unfinished = UNFINISHED_ESCAPE.exec(raw.slice(-LONGEST_ESCAPE))?.[0] ?? '';
    const fresh = withoutEscapes(withMovesAsSpaces(raw.slice(0, raw.length - this.#unfinished.length)));
    if (this.#text.length > this.#window + 1) {
      this.#text = this.#text.slice(-this.#window - 1);
      // A search by code point would step back to the first half of a pair.
      this.#from = this.#text.codePointAt(0)! > 0xffff ? 2 : 1;
    }
    this.#text += fresh;
    return this.#match(this.#text, this.#from);
  }
}
