// @part screen
// UTF-16 amid other output, as `cat` of a Windows file prints it. Strings in this file are bytes, read as Latin-1.
//
// Where it starts and ends is a guess. Missed, its text is shown with `\x00` between the letters. Wrongly assumed, NULs
// between single letters are lost, so without a byte order mark it takes a line in an alphabet.

/** `'shifted'`: what `grep` or `diff` leaves of a little-endian line. Its Latin letters read as big-endian. */
type Order = 'little' | 'big' | 'shifted';

/* oxlint-disable no-control-regex */
/** The low and the high byte of: Latin-1; the alphabets up to Arabic; punctuation and symbols. */
const LATIN = [String.raw`[\t\r\x1b -~\xa0-\xff]`, String.raw`\x00`];
const ALPHABET = [String.raw`[^\n]`, String.raw`[\x01\x03-\x06]`];
const SYMBOL = [String.raw`[^\n]`, String.raw`[\x20-\x27]`];
/** How many letters make a line without its line break, and how many bytes that can take. */
const LETTERS = 32;
const LONGEST_START = 4 * LETTERS + 4;

/**
 * Its first group is set for little-endian text, and its third for big-endian. The second is for little-endian text that
 * `tail` has cut, which starts with the NUL of the line break before it. That is more common than big-endian without a mark.
 */
function startPattern(end: string, flags: string): RegExp {
  const partsOf = (unit: (bytes: string[]) => string): { line: string; start: string } => {
    const mark = unit(['\\xff', '\\xfe']);
    const letter = `(?:(?:${unit(SYMBOL)})?(?:${unit(LATIN)}|${unit(ALPHABET)}))`;
    const line = `${letter}{1,${LETTERS}}${unit(['\\n', '\\x00'])}|${letter}{${LETTERS}}|${letter}{4,}${end}`;
    return { line, start: `(?<![^\\n])(?:${mark}|${line})|${mark}${unit(LATIN)}` };
  };
  const [little, big] = [partsOf((bytes) => bytes.join('')), partsOf(([low, high]) => high! + low!)];
  const [latin, shifted] = [`(?:${LATIN.join('')})`, `(?:\\x00${LATIN[0]})`];
  const midLine = `${shifted}{4,${LETTERS}}\\x00(?:\\r|\\x00?\\n)|${shifted}{${LETTERS}}`;
  const cut = `(?<![^\\n])\\x00(?:${little.line})`;
  return new RegExp(
    `(${little.start}|${latin}{4,${LETTERS}}\\n\\x00)|(${cut})|(${big.start})|${midLine}`,
    flags,
  );
}

const START = startPattern('(?!)', 'g');
const START_AT_END = startPattern('$', 'g');
const START_HERE = startPattern('(?!)', 'y');
const IN_EVERY_START = /[\0-\x06\xfe\xff]/;
/** The end of the bytes, if more of them could make it a start. */
const UNDECIDED =
  /(?<![^\n])(?:[^\n]+|[^\n]*[\0-\x06][^\n]{0,2}\n)$|[\xfe\xff][^]{0,2}$|[^\n]?(?:\0[^\n])*(?:\0\n?)?$/g;
/** Bytes that can be UTF-8 text, up to as many as no UTF-16 text has in a row. */
const LONGEST_RUN = 48;
const UTF8_RUN =
  /(?:[\t\n\r\x1b -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}){0,48}/y;
/** What UTF-16 text is not made of: control characters, and blocks that are private or seldom used. */
const UNLIKELY =
  /[\0-\x08\u0700-\u08ff\u0a00-\u0a7f\u1000-\u1dff\u2800-\u2fff\u3400-\u4dff\ua000-\uabff\ue000-\ufdff]/;
/** Latin letters that are out of step by a byte: at once, or after the prefix that `diff` or `cat -n` gives a line. */
const OUT_OF_STEP = /(?:\n[^\0\n](?:[^\0\n]{2}){0,20})?(?:\0[ -~\xa0-\xff]){4}|(?:[ -~]\0){4}/y;
/* oxlint-enable no-control-regex */

interface State {
  order: Order | undefined;
  /** The last unit that was taken for UTF-16. */
  last: number;
  /** The byte before `held`, which tells whether that starts a line. */
  previous: string;
  held: string;
}

/** Rewrites the UTF-16 in a stream of bytes as UTF-8. The result does not depend on where the stream was cut. */
export class Utf16 {
  readonly #state: State = { order: undefined, last: 0, previous: '\n', held: '' };

  /** Nothing is held back, and no UTF-16 is passing. */
  get isIdle(): boolean {
    return this.#state.order === undefined && this.#state.held === '';
  }

  write(bytes: string): string {
    return advance(this.#state, bytes, false);
  }

  /** What is held back, as it would come if the stream ended here. */
  rest(): string {
    return advance({ ...this.#state }, '', true);
  }
}

function advance(state: State, more: string, ended: boolean): string {
  const bytes = state.previous + state.held + more;
  const pattern = ended ? START_AT_END : START;
  const mayStart = IN_EVERY_START.test(bytes);
  let result = '';
  let at = 1;
  for (;;) {
    if (state.order) {
      const { end, isOver } = extentOf(bytes, at, state, ended);
      result += toUtf8(bytes.slice(at, end), state.order);
      // `tail` leaves the second byte of the last line break.
      at = ended && bytes.slice(end) === '\0' ? bytes.length : end;
      if (!isOver) break;
      state.order = undefined;
    }
    UNDECIDED.lastIndex = Math.max(at, bytes.length - LONGEST_START);
    const decided = ended ? bytes.length : UNDECIDED.exec(bytes)!.index;
    pattern.lastIndex = at;
    let start = mayStart ? pattern.exec(bytes) : null;
    while (start && isSortedList(start[0])) {
      pattern.lastIndex = start.index + 1;
      start = pattern.exec(bytes);
    }
    const end = Math.min(start?.index ?? decided, decided);
    result += bytes.slice(at, end);
    at = end;
    if (end === decided) break;
    state.order = start![1] || start![2] ? 'little' : start![3] ? 'big' : 'shifted';
    state.last = 0;
    if (start![2]) at++;
    // Its first unit is UTF-16 in any case, so each turn makes progress.
    result += toUtf8(bytes.slice(at, (at += 2)), state.order);
  }
  state.previous = bytes[at - 1]!;
  state.held = bytes.slice(at);
  return result;
}

/** Such as `printf '%s\0' a b c d`, which is not the word "abcd". */
function isSortedList(start: string): boolean {
  const names = start.split('\0').filter((name) => name !== '' && name !== '\n');
  return (
    names.length > 3 && names.every((name, index) => name.length === 1 && name > (names[index - 1] ?? ' '))
  );
}

/** How far the UTF-16 text at `from` is known to go, and whether something else follows there. */
function extentOf(
  bytes: string,
  from: number,
  state: State,
  ended: boolean,
): { end: number; isOver: boolean } {
  const highAt = state.order === 'little' ? 1 : 0;
  for (let end = from; ; end += 2) {
    if (end + 2 > bytes.length) return { end, isOver: ended };
    const [low, high] = [bytes.charCodeAt(end + 1 - highAt), bytes.charCodeAt(end + highAt)];
    if (high === 0 ? low < 7 : state.order === 'shifted') return { end, isOver: true };
    if (high >= 7) {
      if (!ended && end + 4 * LONGEST_RUN + LONGEST_START > bytes.length) return { end, isOver: false };
      if (isOtherText(bytes, end, state)) return { end, isOver: true };
    }
    state.last = (high << 8) | low;
    if (high < 0xd8 || high > 0xdf) continue;
    const isPair = high < 0xdc && bytes.charCodeAt(end + 2 + highAt) >> 2 === 0xdc >> 2;
    if (!isPair || end + 4 > bytes.length) return { end, isOver: true };
    end += 2;
  }
}

/** Whether UTF-8 text starts at `at`, or UTF-16 that is out of step by a byte. */
function isOtherText(bytes: string, at: number, { order, last }: State): boolean {
  OUT_OF_STEP.lastIndex = at;
  // U+0A00 is no character, but a line feed that is out of step.
  if (OUT_OF_STEP.test(bytes) || bytes.startsWith(order === 'little' ? '\0\n' : '\n\0', at)) return true;
  // In a script such as Chinese, the bytes often look like ASCII and line feeds.
  const afterWide = last >= 0x700;
  UTF8_RUN.lastIndex = at;
  const run = UTF8_RUN.exec(bytes)![0];
  if (run.length >= LONGEST_RUN || (last === 0x0d && run.includes('\n'))) return true;
  for (let index = run.indexOf('\n'); index >= 0; index = run.indexOf('\n', index + 1)) {
    const next = at + index + 1;
    if (order === 'little' && index % 2 === 0 && bytes[next] === '\0') return false;
    if (run.length >= 6 && UNLIKELY.test(decode(bytes.slice(at, at + 2 * (run.length >> 1)), order!)))
      return true;
    if (bytes.length === (afterWide ? next : at + run.length)) return true;
    START_HERE.lastIndex = next;
    const start = START_HERE.exec(bytes);
    // In big-endian text, a character that ends in a line feed's byte can stand before Latin letters.
    if (start && (order === 'little' || !afterWide)) return true;
  }
  return false;
}

function decode(units: string, order: Order): string {
  const bytes = Buffer.from(units, 'latin1');
  return (order === 'little' ? bytes : bytes.swap16()).toString('utf16le');
}

function toUtf8(units: string, order: Order): string {
  return Buffer.from(decode(units, order).replaceAll('\ufeff', '')).toString('latin1');
}
