// @part screen
// The screen for a pty: a whole terminal, which also answers the program's queries.
import type { IBuffer, IBufferLine, Terminal } from '@xterm/headless';
import { withoutEscapes } from '../escapes';
import { RESET, SafeText } from './safe-text';
import type { Commit, Screen } from './screen';

/** This much plain text waits, so that most of its lines need never be painted. */
const MOST_WAITING = 256 * 1024;

export interface TerminalLink {
  readonly columns: number;
  readonly rows: number;
  /** Types the terminal's answer to a query, such as for the cursor's place. */
  answer(text: string): void;
}

export interface EmulatorLink extends TerminalLink {
  readonly commit: Commit;
}

export class Emulator implements Screen {
  /** Its scrollback is one row, which is read as soon as a row scrolls into it. */
  readonly #terminal: Terminal;
  readonly #safe: SafeText;
  /** xterm.js keeps its newest terminal for good, and that must not keep a job and its output. */
  readonly #link: WeakRef<EmulatorLink>;
  #redraws = false;
  #waiting = '';
  #waitsForLineFeed = false;
  /** It is committed by the next write, so that a look at the screen commits nothing. */
  #scrolledOff = '';
  /** The last row that scrolled off went on in the next, which the program may yet erase. */
  #goesOn = false;
  #isAlternate = false;
  /** The scrolling region of the normal screen, which xterm.js does not tell. `bottom` is the row after it. */
  #region: { top: number; bottom: number };

  /** The caller keeps `link` alive. */
  constructor(link: EmulatorLink) {
    const xterm = require('@xterm/headless') as typeof import('@xterm/headless');
    const size = { cols: link.columns, rows: link.rows, scrollback: 1 };
    const terminal = new xterm.Terminal({ ...size, allowProposedApi: true, logLevel: 'off' });
    this.#terminal = terminal;
    this.#safe = new SafeText(terminal.cols, terminal.rows);
    this.#link = new WeakRef(link);
    this.#region = { top: 0, bottom: terminal.rows };
    // With the scrollback full from the start, the screen is always rows 1 and up of the buffer.
    this.#paint(`\x1b[${terminal.rows}H\n\x1b[H\x1b7`);
    terminal.onData((text) => text && this.#link.deref()?.answer(text));
    this.#watchScrolling();
    this.#watchRedraws();
  }

  get redraws(): boolean {
    return this.#redraws;
  }

  write(text: string): void {
    const { safe, isPlain } = this.#safe.rewrite(text);
    if (safe === '') return;
    const waits = isPlain && this.#waitsForLineFeed === safe.startsWith('\n');
    this.#waitsForLineFeed = waits && safe.endsWith('\r');
    if (waits) this.#waiting += safe;
    if (!waits || this.#waiting.length >= MOST_WAITING) this.#paintWaiting();
    if (!waits) this.#paint(safe);
    this.#link.deref()!.commit(this.#scrolledOff);
    this.#scrolledOff = '';
  }

  live(more: string): string {
    this.#paintWaiting();
    // Bytes that may yet be binary data cannot be painted, since a terminal cannot be copied.
    const unpainted = withoutEscapes(more).replace(/[^\P{Cc}\n]/gu, '');
    return this.#scrolledOff + this.#breakBefore(1) + visibleText(this.#terminal.buffer.normal) + unpainted;
  }

  fullScreen(): string {
    this.#paintWaiting();
    const { active } = this.#terminal.buffer;
    if (active.type !== 'alternate') return '';
    // Rows are not joined, since a redraw leaves xterm.js's marks for wrapped rows in place.
    const rows = Array.from({ length: active.length }, (_, row) => rowOf(active, row).trimEnd());
    return rows.join('\n').trimEnd();
  }

  flush(): void {
    this.#link.deref()!.commit(this.live(''));
    const redraws = this.#redraws;
    this.#paint(RESET);
    [this.#scrolledOff, this.#goesOn, this.#redraws] = ['', false, redraws];
  }

  #paint(text: string): void {
    // The first write after a key is parsed at once. Any other would be queued behind a timer, without a bound.
    this.#terminal.input('', true);
    this.#terminal.write(text);
  }

  /** Paints the first and the last screenful. The lines between them would only scroll through. */
  #paintWaiting(): void {
    const text = this.#waiting;
    if (text === '') return;
    this.#waiting = '';
    const { rows, modes } = this.#terminal;
    let [from, to] = [0, text.length];
    for (let row = 0; row <= rows && from < to; row++) {
      from = text.indexOf('\n', from) + 1 || to;
      to = to < 2 ? 0 : text.lastIndexOf('\n', to - 2) + 1;
    }
    const scrollsWhole = !this.#isAlternate && this.#region.top === 0 && this.#region.bottom === rows;
    if (from >= to || !scrollsWhole || !modes.wraparoundMode || this.#safe.hasCharacterSet)
      return this.#paint(text);
    // After this the cursor is at the start of a new last row.
    this.#paint(text.slice(0, from));
    this.#scrollOff(1, rows);
    // With a string to search for, the result would be in a piece for each line.
    this.#scrolledOff += text.slice(from, to).replace(/\r/g, '');
    const redraws = this.#redraws;
    this.#paint(`\x1b[H\x1b[2J${text.slice(to)}`);
    this.#redraws = redraws;
  }

  #scrollOff(from: number, to: number): void {
    const text = this.#breakBefore(from) + textOf(this.#terminal.buffer.normal, from, to);
    this.#scrolledOff += text;
    if (text !== '') this.#goesOn = !text.endsWith('\n');
  }

  #breakBefore(row: number): string {
    return this.#goesOn && !this.#terminal.buffer.normal.getLine(row)!.isWrapped ? '\n' : '';
  }

  #watchScrolling(): void {
    const { buffer, parser, rows, cols } = this.#terminal;
    const { normal } = buffer;
    // A row that leaves a region below the top row is gone by the time that the scroll is told, so it is held beforehand.
    let firstOfRegion: IBufferLine | undefined;
    const holdFirst = (): void => {
      firstOfRegion = this.#region.top > 0 ? normal.getLine(1 + this.#region.top) : undefined;
    };
    this.#terminal.onLineFeed(holdFirst);
    this.#terminal.onScroll(() => {
      // A switch between the screens is told as a scroll too.
      const wasAlternate = this.#isAlternate;
      this.#isAlternate = buffer.active.type === 'alternate';
      if (wasAlternate || this.#isAlternate) return;
      if (!firstOfRegion) return this.#scrollOff(0, 1);
      const text = firstOfRegion.translateToString(true);
      holdFirst();
      this.#scrolledOff += firstOfRegion.isWrapped ? text : `${text}\n`;
    });
    const setRegion = (first: unknown, last: unknown): false => {
      const [top, bottom] = [(Number(first) || 1) - 1, Math.min(Number(last) || rows, rows)];
      if (!this.#isAlternate && bottom > top + 1) this.#region = { top, bottom };
      holdFirst();
      return false;
    };
    parser.registerCsiHandler({ final: 'r' }, (all) => {
      const [first, last] = all.filter((parameter) => typeof parameter === 'number');
      return setRegion(first, last);
    });
    parser.registerCsiHandler({ intermediates: '!', final: 'p' }, () => setRegion(1, rows));
    // xterm.js discards the rows that this sequence scrolls off.
    parser.registerCsiHandler({ final: 'S' }, ([count]) => {
      if (this.#isAlternate || this.#region.top > 0) return false;
      let end = 1 + Math.min(Number(count), this.#region.bottom);
      while (end > 1 && rowOf(normal, end - 1) === '') end--;
      this.#scrollOff(1, end);
      return false;
    });
    // From the last column, xterm.js 6.0 throws at an erase up to the cursor, or unwraps the wrong row.
    parser.registerCsiHandler({ final: 'J' }, ([part]) => part === 1 && buffer.active.cursorX + 1 >= cols);
  }

  #watchRedraws(): void {
    const { buffer, parser } = this.#terminal;
    const note = (goesUp: boolean): false => {
      this.#redraws ||= goesUp && !this.#isAlternate;
      return false;
    };
    for (const final of 'AF') parser.registerCsiHandler({ final }, () => note(true));
    for (const final of 'Hfd')
      parser.registerCsiHandler({ final }, ([row]) => note((Number(row) || 1) <= buffer.active.cursorY));
    parser.registerCsiHandler({ final: 'J' }, ([part]) => note(part !== 0));
    parser.registerEscHandler({ final: 'M' }, () => note(true));
  }
}

/** Down to the cursor, or to the last row with text. */
function visibleText(buffer: IBuffer): string {
  let last = buffer.length - 1;
  while (last > buffer.baseY + buffer.cursorY && rowOf(buffer, last) === '') last--;
  return textOf(buffer, buffer.baseY, last) + rowOf(buffer, last);
}

/** A line that the terminal has wrapped is whole again. */
function textOf(buffer: IBuffer, from: number, to: number): string {
  let text = '';
  for (let row = from; row < to; row++)
    text += rowOf(buffer, row) + (row + 1 < buffer.length && buffer.getLine(row + 1)!.isWrapped ? '' : '\n');
  return text;
}

function rowOf(buffer: IBuffer, row: number): string {
  return buffer.getLine(row)?.translateToString(true) ?? '';
}
