// @part screen
// The screen for a pipe. It has no width, so lines stay whole and tabs stay tabs, and plain text passes at full speed.
import { headOf, lastCharacter, tailOf } from '../characters';
import { escapeControl } from '../escapes';
import { Frames } from './frames';
import { COMMAND, type Commit, type Screen } from './screen';

/** How far up a redraw can reach. */
const LIVE_ROWS = 100;
/** A longer line is no progress bar. This bounds the cost of overwriting one. */
const LONGEST_LIVE_ROW = 8192;
const WIDEST_MOVE = 1000;
/** The bell, shifts, strings such as titles, character sets, keypad modes and the reset. Other controls are shown. */
// oxlint-disable-next-line no-control-regex
const INVISIBLE = /^(?:[\x07\x0e\x0f]|\x1b(?:..|[=>c\\]$))/s;
/** What a single backspace takes back in a spinner, a counter, an underlined word or a bullet. */
const OVERSTRUCK = /[\d |/\\_+*.oO\u2500-\u28ff-]/;

export class Lines implements Screen {
  redraws = false;
  readonly #commit: Commit;
  readonly #skip: Commit;
  #rows = [''];
  #row = 0;
  #column = 0;
  /** Its row is negative if no cursor was saved, or that row is out of reach. It is infinite after a move to a fixed row. */
  #saved = { row: -1, column: 0 };
  /** An escape sequence or a backspace has moved the cursor on this row, so what overwrites it is a redraw. */
  #drawn = false;
  #backspaces = 0;
  /** Set from the row's first carriage return. The row then holds only what came after the last one. */
  #frames: Frames | undefined;
  /** What the row held before that carriage return. */
  #covered = '';
  /** The columns at which this frame has erased the rest of the row. A redraw has just one. */
  #erasedAt: number[] = [];
  #afterColourReset = false;

  constructor(commit: Commit, skip: Commit) {
    this.#commit = commit;
    this.#skip = skip;
  }

  write(text: string): void {
    let plain = '';
    let from = 0;
    for (const { 0: command, 1: parameters, 3: final, index } of text.matchAll(COMMAND)) {
      plain += text.slice(from, index);
      // That is how `grep --color` ends a match, wherever in the line it is.
      const isColour = command === '\x1b[K' && this.#afterColourReset && index === from;
      this.#afterColourReset = command === '\x1b[m';
      from = index + command.length;
      if (final === 'm') continue;
      this.#print(plain.replace(/\r/g, ''));
      plain = '';
      if (final === undefined) this.#control(command);
      // A switch to or from a full-screen program's screen moves to a fixed row.
      else if (parameters === '?1049') this.#sequence('H', 0);
      else this.#sequence(final, Number.parseInt(parameters!) || 0);
      if (isColour) this.#erasedAt = [-1, -1];
    }
    if (from < text.length) this.#afterColourReset = false;
    this.#print((plain + text.slice(from)).replace(/\r/g, ''));
  }

  writePlain(text: string): void {
    this.#afterColourReset = false;
    this.#print(text);
  }

  live(more: string): string {
    let text = '';
    const copy = new Lines(
      (committed) => (text += committed),
      () => {},
    );
    [copy.#rows, copy.#row, copy.#column] = [[...this.#rows], this.#row, this.#column];
    [copy.#saved, copy.#drawn, copy.#backspaces] = [{ ...this.#saved }, this.#drawn, this.#backspaces];
    [copy.#frames, copy.#covered, copy.#erasedAt] = [
      this.#frames?.copy(),
      this.#covered,
      [...this.#erasedAt],
    ];
    copy.#afterColourReset = this.#afterColourReset;
    copy.write(more);
    copy.flush();
    return text;
  }

  fullScreen(): string {
    return '';
  }

  flush(): void {
    this.#endFrames();
    // Rows that were erased below the cursor are not there to be seen.
    const last = this.#rows.findLastIndex((row) => row !== '');
    this.#commit(this.#rows.slice(0, Math.max(last, this.#row) + 1).join('\n'));
    this.#rows = [''];
    this.#row = this.#column = this.#backspaces = 0;
    this.#saved.row = -1;
    this.#drawn = false;
  }

  #print(text: string): void {
    let from = 0;
    let mayPass = text.length > LONGEST_LIVE_ROW;
    for (let end; (end = text.indexOf('\n', from)) >= 0;) {
      this.#put(text.slice(from, end));
      this.#endFrames();
      this.#moveTo(this.#row + 1, 0);
      this.#drawn = this.#rows[this.#row] !== '';
      from = end + 1;
      if (!mayPass || this.#drawn || this.#row < this.#rows.length - 1) continue;
      from = this.#passOn(text, from);
      mayPass = false;
    }
    this.#put(text.slice(from));
  }

  /** Commits, in one piece, the lines that would scroll out of reach anyway. Returns where the others start. */
  #passOn(text: string, from: number): number {
    let end = text.length;
    for (let row = 0; row <= LIVE_ROWS && end > from; row++) end = text.lastIndexOf('\n', end - 1);
    if (end <= from) return from;
    this.#commitRows(this.#row);
    this.#commit(text.slice(from, end + 1));
    this.#saved.row = -1;
    return end + 1;
  }

  #put(text: string): void {
    if (text === '') return;
    if (this.#backspaces === 1 && this.#isStrayBackspace(text[0]!)) {
      this.#column++;
      text = escapeControl('\b') + text;
    }
    this.#backspaces = 0;
    while (this.#column + text.length > LONGEST_LIVE_ROW) {
      const head = headOf(text, Math.max(0, LONGEST_LIVE_ROW - this.#column));
      this.#overwrite(head);
      this.flush();
      text = text.slice(head.length);
    }
    this.#overwrite(text);
  }

  /** Such as the one that `echo "C:\bin"` prints in sh. */
  #isStrayBackspace(next: string): boolean {
    const row = this.#rows[this.#row]!;
    const old = row[this.#column];
    return this.#column === row.length - 1 && old !== next && !OVERSTRUCK.test(old!) && !' _'.includes(next);
  }

  #overwrite(text: string): void {
    if (text === '') return;
    this.#rows[this.#row] = overwritten(this.#rows[this.#row]!, this.#column, text);
    this.#column += text.length;
  }

  #moveTo(row: number, column: number): void {
    this.redraws ||= row < this.#row;
    this.#row = Math.max(0, row);
    this.#column = Math.max(0, column);
    this.#backspaces = 0;
    if (this.#row === this.#rows.length && this.#rows.push('') > LIVE_ROWS + 1) this.#commitRows(1);
  }

  #commitRows(count: number): void {
    if (count === 0) return;
    this.#commit(`${count === 1 ? this.#rows.shift() : this.#rows.splice(0, count).join('\n')}\n`);
    this.#row -= count;
    this.#saved.row -= count;
  }

  #carriageReturn(): void {
    if (!this.#drawn) {
      this.#frames ??= new Frames(this.#rows[this.#row] === '');
      this.#endFrame();
      if (this.#frames.length > LONGEST_LIVE_ROW) {
        // Enough has stayed that it need not wait for the line's end.
        this.#commitRows(this.#row);
        this.#commit(this.#frames.text);
        this.#frames = new Frames(false);
      }
      this.#covered = this.#rows[this.#row]!;
      this.#rows[this.#row] = '';
    }
    this.#moveTo(this.#row, 0);
  }

  /** Leaves the line's latest frame in the row. */
  #endFrame(): void {
    const [frame, covered, erases] = [this.#rows[this.#row]!, this.#covered, this.#erasedAt.length === 1];
    this.#covered = '';
    this.#erasedAt = [];
    if (covered === '') return;
    if (frame === '' && !erases) return void (this.#rows[this.#row] = covered);
    this.#frames!.replace(covered, frame, erases, (kept, skipped) => {
      this.#commitRows(this.#row);
      this.#commit(kept);
      this.#skip(skipped);
    });
  }

  #endFrames(): void {
    if (this.#erasedAt.length === 0 && !this.#frames) return;
    this.#endFrame();
    this.#rows[this.#row] = (this.#frames?.text ?? '') + this.#rows[this.#row];
    this.#frames = undefined;
  }

  /** The program moves the cursor, so it draws: the row becomes what a terminal would show. */
  #draw(): void {
    this.#drawn = true;
    if (this.#erasedAt.length !== 1 && this.#covered !== '')
      this.#rows[this.#row] = overwritten(this.#covered, 0, this.#rows[this.#row]!);
    const kept = this.#frames?.text ?? '';
    [this.#frames, this.#covered, this.#erasedAt] = [undefined, '', []];
    if (kept === '') return;
    this.#commitRows(this.#row);
    this.#commit(kept);
  }

  #control(command: string): void {
    if (command === '\r') this.#carriageReturn();
    else if (command === '\b') this.#backspace();
    else if (command === '\x1bM') this.#sequence('A', 1);
    else if (command === '\x1b7') this.#sequence('s', 0);
    else if (command === '\x1b8') this.#sequence('u', 0);
    // Such as the NUL between the names of `find -print0`: without it they would run together.
    else if (!INVISIBLE.test(command)) this.#put(escapeControl(command));
  }

  #backspace(): void {
    this.#column = Math.max(0, this.#column - 1);
    if (++this.#backspaces > 1) this.#draw();
  }

  #sequence(final: string, parameter: number): void {
    if (final === 'K' && parameter === 0 && !this.#drawn && this.#backspaces === 0) {
      if (this.#erasedAt.length < 2 && this.#erasedAt[0] !== this.#column) this.#erasedAt.push(this.#column);
      return;
    }
    const count = Math.min(parameter || 1, WIDEST_MOVE);
    if (final === 'b')
      return this.#put(lastCharacter(this.#rows[this.#row]!.slice(0, this.#column)).repeat(count));
    if (!'ABCDEFGHJKdfsu'.includes(final)) return;
    this.#draw();
    const [row, column, rows] = [this.#row, this.#column, this.#rows];
    const last = rows.length - 1;
    switch (final) {
      case 'A':
      case 'F':
        return this.#moveTo(row - count, final === 'A' ? column : 0);
      case 'B':
      case 'E':
        return this.#moveTo(Math.min(row + count, last + 1), final === 'B' ? column : 0);
      case 'C':
        return this.#moveTo(row, Math.min(column + count, Math.max(column, WIDEST_MOVE)));
      case 'D':
        return this.#moveTo(row, column - count);
      case 'G':
        return this.#moveTo(row, count - 1);
      case 'H':
      case 'd':
      case 'f':
        // A pipe has no top row, so this overwrites nothing. Nor does the way back to a saved cursor.
        if (this.#saved.row >= 0) this.#saved.row = Infinity;
        return this.#moveTo(rows[last] === '' ? last : last + 1, 0);
      case 's':
        this.#saved = { row, column };
        return;
      case 'u':
        if (this.#saved.row < 0) return;
        if (this.#saved.row === Infinity) return this.#sequence('H', 0);
        return this.#moveTo(Math.min(this.#saved.row, last), this.#saved.column);
      case 'J':
        if (parameter !== 0) return;
        rows.length = row + 1;
        return this.#sequence('K', 0);
      case 'K':
        rows[row] = erased(rows[row]!, column, parameter);
    }
  }
}

/** Half of a surrogate pair that is left over becomes a space. */
function overwritten(row: string, column: number, text: string): string {
  if (column >= row.length) return row.padEnd(column) + text;
  const rest = Math.max(0, row.length - column - text.length);
  return headOf(row, column).padEnd(column) + text + tailOf(row, rest).padStart(rest);
}

/** 0 erases from the cursor on, 1 up to it, and 2 the whole row. */
function erased(row: string, column: number, part: number): string {
  if (part === 0) return headOf(row, column);
  const rest = row.length - column - 1;
  return part === 1 && rest > 0 ? tailOf(row, rest).padStart(row.length) : '';
}
