import { StringDecoder } from 'node:string_decoder';
import { splitUnfinishedEscape, withMovesAsSpaces, withoutEscapes } from './escapes';
import { matcherOf, type Matcher } from './matcher';

/** How far before a new chunk a match may start. It bounds the work for each chunk, and the memory. */
const WINDOW = 16 * 1024;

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
    const [whole, unfinished] = splitUnfinishedEscape(this.#unfinished + this.#decoder.write(chunk));
    this.#unfinished = unfinished;
    const fresh = withoutEscapes(withMovesAsSpaces(whole));
    if (this.#text.length > this.#window + 1) {
      this.#text = this.#text.slice(-this.#window - 1);
      // A search by code point would step back to the first half of a pair.
      this.#from = this.#text.codePointAt(0)! > 0xffff ? 2 : 1;
    }
    this.#text += fresh;
    return this.#match(this.#text, this.#from);
  }
}
