// @part screen
// xterm.js trusts its input: counts drive its loops, and it stores links, titles and combining marks without a bound.
// So it gets only what this file lets through. Its parser is then between two sequences after every write, and no
// sequence costs more than painting the screen once.
import { lastCharacter } from '../characters';
import { COMMAND } from './screen';

/** What xterm.js adds to the previous cell. U+06DE was a mark in the Unicode version of its table. */
const MARKS = /[\p{M}\p{Cf}\u06de\u1160-\u11ff]+/gu;
/** Anything outside common blocks that have no marks. This test is far cheaper, and spares most text the search. */
const MAY_BE_MARK =
  // oxlint-disable-next-line no-control-regex
  /[^\0-\xac\xae-\u02ff\u0400-\u0482\u2010-\u2027\u2100-\u2bff\u3041-\u3096\u30a0-\u9fff\uac00-\ud7a3\udc00-\udfff\ud83c-\ud83e]/;
/** Lines that come out of a terminal as they went in, unless they have marks. They may start and end within a CRLF. */
// oxlint-disable-next-line no-control-regex
const LINES = /^\n?(?:[^\0-\x1f\x7f-\x9f]*\r\n)*[^\0-\x1f\x7f-\x9f]*\r?$/;
const ASCII_LINES = /^\n?(?:[ -~]*\r\n)*[ -~]*\r?$/;
/** As many as Unicode's stream-safe format allows. */
const MOST_MARKS = 30;
/** The dotted circle, which carries further marks in a cell of its own. */
const CARRIER = '\u25cc';
/** Leaves the alternate screen, resets the modes and erases. A full reset would also replace the buffers. */
export const RESET = '\x1b[?1049l\x1b[!p\x1b[20l\x1b[H\x1b[2J';

/* oxlint-disable no-control-regex */
const SAFE_CONTROL = /^(?:[\b\v\f\r\x0e\x0f]|\x1b(?:[78DEHM=>no|}~]|[%(-+].|P\$q.{1,2}\x1b\\))$/;
/* oxlint-enable no-control-regex */

/** Rewrites a program's output for a terminal of the given size. Colours, titles and links go, since no text shows them. */
export class SafeText {
  /** A character set other than ASCII has been named, so plain text may not look as it was written. */
  hasCharacterSet = false;
  readonly #columns: number;
  readonly #rows: number;
  #lastCharacter = '';
  #marksInRow = 0;
  /** The last command, unless text has followed it. */
  #previous = '';
  #inGrepMatch = false;

  constructor(columns: number, rows: number) {
    this.#columns = columns;
    this.#rows = rows;
  }

  /** `isPlain`: the lines of `safe` come out of a terminal as they went in. */
  rewrite(text: string): { safe: string; isPlain: boolean } {
    if (text !== '' && ASCII_LINES.test(text)) {
      [this.#marksInRow, this.#previous] = [0, ''];
      this.#printed(text.endsWith('\r') ? text.slice(0, -1) : text);
      return { safe: text, isPlain: true };
    }
    let safe = '';
    let from = 0;
    for (const { 0: command, 1: parameters, 2: intermediates, 3: final, index } of text.matchAll(COMMAND)) {
      safe += this.#printed(text.slice(from, index));
      from = index + command.length;
      if (final === undefined) safe += this.#control(command);
      else safe += intermediates === '' ? this.#sequence(command, parameters!, final) : command;
      this.#previous = command;
    }
    safe += this.#printed(text.slice(from));
    if (MAY_BE_MARK.test(safe) && safe.search(MARKS) >= 0)
      return { safe: this.#withFewMarks(safe), isPlain: false };
    if (safe !== '') this.#marksInRow = 0;
    return { safe, isPlain: LINES.test(safe) };
  }

  #printed(text: string): string {
    if (text === '') return text;
    this.#lastCharacter = lastCharacter(text);
    this.#previous = '';
    return text;
  }

  #control(command: string): string {
    if (command === '\x1bc') return RESET;
    if (command.length === 3 && '()*+'.includes(command[1]!) && command[2] !== 'B')
      this.hasCharacterSet = true;
    return SAFE_CONTROL.test(command) ? command : '';
  }

  #sequence(command: string, parameters: string, final: string): string {
    const count = (most: number): number => Math.min(Number.parseInt(parameters) || 1, most);
    const isPrivate = parameters >= '<';
    switch (final) {
      case 'm':
        this.#inGrepMatch = parameters === '01;31' || (this.#inGrepMatch && parameters === '');
        return '';
      case 'K': {
        // `grep --color` erases around a match. After a match that ends in a file's CR, that would blank the line.
        const isColour = this.#inGrepMatch && this.#previous === '\x1b[m';
        if (isColour) this.#inGrepMatch = false;
        return isColour ? '' : command;
      }
      case 'L':
      case 'M':
      case 'S':
      case 'T':
        return isPrivate ? '' : `\x1b[${count(this.#rows)}${final}`;
      case 'I':
      case 'Z':
        return isPrivate ? '' : `\x1b[${count(this.#columns)}${final}`;
      case 'b':
        return isPrivate || this.#lastCharacter < ' ' ? '' : this.#lastCharacter.repeat(count(this.#columns));
      case 'J': {
        const part = Number.parseInt(parameters.replace('?', '')) || 0;
        // What has scrolled off is not the program's to erase.
        return part > 2 ? '' : `\x1b[${part}J`;
      }
      default:
        return command;
    }
  }

  #withFewMarks(text: string): string {
    const before = this.#marksInRow;
    this.#marksInRow = 0;
    return text.replace(MARKS, (marks, index: number) => {
      let count = index === 0 ? before : 0;
      let limited = '';
      for (const mark of marks) limited += count++ > 0 && count % MOST_MARKS === 1 ? CARRIER + mark : mark;
      if (index + marks.length === text.length) this.#marksInRow = count;
      return limited;
    });
  }
}
