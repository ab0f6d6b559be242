// @part screen
// The screen for a pipe. It has no width, so lines stay whole and tabs stay tabs, and plain text passes at full speed.
import { CONTROL_STRING, escapeControl } from '../escapes';
import type { Commit, Screen } from './screen';

/** How far up a redraw can reach. */
const LIVE_ROWS = 100;
/** A longer line is no progress bar. This bounds the cost of overwriting one. */
const LONGEST_LIVE_ROW = 8192;
const WIDEST_MOVE = 1000;
/** An escape that has not ended after this many characters is text. */
const LONGEST_ESCAPE = 4096;

/* oxlint-disable no-control-regex */
const COLOUR = /\x1b\[[0-9;:]*m/g;
const COMMAND = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[ -/]*[0-~]|[\0-\x08\x0b-\x1f\x7f-\x9f]/g;
const OPEN_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\r\n]*\x1b?|[ -/]*)$/;
/* oxlint-enable no-control-regex */
const HALF_PAIR = /\p{Surrogate}/gu;

export class Lines implements Screen {
  readonly #commit: Commit;
  #rows = [''];
  #row = 0;
  #column = 0;
  #saved = { row: 0, column: 0 };
  #openEscape = '';

  constructor(commit: Commit) {
    this.#commit = commit;
  }

  write(more: string): void {
    let text = this.#openEscape + more;
    this.#openEscape = '';
    if (text.includes('\x1b')) {
      this.#openEscape = OPEN_ESCAPE.exec(text.slice(-LONGEST_ESCAPE))?.[0] ?? '';
      text = text.slice(0, text.length - this.#openEscape.length);
      text = text.replace(CONTROL_STRING, '').replace(COLOUR, '');
    }
    text = text.replaceAll('\r\n', '\n');
    let from = 0;
    for (const { 0: command, 1: parameters, 2: final, index } of text.matchAll(COMMAND)) {
      this.#print(text.slice(from, index));
      from = index + command.length;
      if (final === undefined) this.#control(command);
      else this.#sequence(final, Number.parseInt(parameters!) || 0);
    }
    this.#print(text.slice(from));
    this.#scroll();
  }

  live(): string {
    // Rows that were erased below the cursor are not there to be seen.
    const last = this.#rows.findLastIndex((row) => row !== '');
    return this.#rows.slice(0, Math.max(last, this.#row) + 1).join('\n');
  }

  fullScreen(): string {
    return '';
  }

  flush(): void {
    this.#commit(this.live());
    this.#rows = [''];
    this.#row = this.#column = 0;
  }

  #print(text: string): void {
    let from = 0;
    for (let end; (end = text.indexOf('\n', from)) >= 0;) {
      this.#put(text.slice(from, end));
      this.#moveTo(this.#row + 1, 0);
      from = end + 1;
      if (text.length - from > LONGEST_LIVE_ROW && this.#row === this.#rows.length - 1)
        from = this.#passOn(text, from);
    }
    this.#put(text.slice(from));
  }

  /** Commits, in one piece, the lines that would scroll out of reach anyway. Returns where the others start. */
  #passOn(text: string, from: number): number {
    if (this.#rows[this.#row] !== '') return from;
    let end = text.length;
    for (let row = 0; row <= LIVE_ROWS && end > from; row++) end = text.lastIndexOf('\n', end - 1);
    if (end <= from) return from;
    this.flush();
    this.#commit(text.slice(from, end + 1));
    return end + 1;
  }

  #put(text: string): void {
    if (text === '') return;
    const old = this.#rows[this.#row]!;
    const start = this.#column;
    this.#column += text.length;
    this.#rows[this.#row] =
      start >= old.length
        ? old.padEnd(start) + text
        : (old.slice(0, start) + text + old.slice(this.#column)).replace(HALF_PAIR, ' ');
    if (this.#column > LONGEST_LIVE_ROW) this.flush();
  }

  #moveTo(row: number, column: number): void {
    this.#row = Math.max(0, row);
    this.#column = Math.max(0, column);
    while (this.#rows.length <= this.#row) this.#rows.push('');
  }

  #scroll(): void {
    const count = Math.min(this.#row, this.#rows.length - 1 - LIVE_ROWS);
    if (count <= 0) return;
    this.#commit(`${this.#rows.splice(0, count).join('\n')}\n`);
    this.#row -= count;
    this.#saved.row -= count;
  }

  #control(command: string): void {
    if (command === '\r') this.#column = 0;
    else if (command === '\b') this.#moveTo(this.#row, this.#column - 1);
    else if (command === '\x1bM') this.#sequence('A', 1);
    else if (command === '\x1b7') this.#sequence('s', 0);
    else if (command === '\x1b8') this.#sequence('u', 0);
    // Such as the NUL between the names of `find -print0`: without it they would run together.
    else if (command.length === 1 && !'\x07\x0e\x0f\x1b'.includes(command)) this.#put(escapeControl(command));
  }

  #sequence(final: string, parameter: number): void {
    const [row, column, rows] = [this.#row, this.#column, this.#rows];
    const count = Math.min(parameter || 1, WIDEST_MOVE);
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
      case 'f':
        // A pipe has no top row, so this overwrites nothing.
        return this.#moveTo(rows[last] === '' ? last : last + 1, 0);
      case 's':
        this.#saved = { row, column };
        return;
      case 'u':
        return this.#moveTo(Math.min(this.#saved.row, last), this.#saved.column);
      case 'J':
        if (parameter !== 0) return;
        rows.length = row + 1;
        return this.#sequence('K', 0);
      case 'K':
        rows[row] = erased(rows[row]!, column, parameter).replace(HALF_PAIR, '');
    }
  }
}

/** 0 erases from the cursor on, 1 up to it, and 2 the whole row. */
function erased(row: string, column: number, part: number): string {
  if (part === 0) return row.slice(0, column);
  return part === 1 && column + 1 < row.length ? row.slice(column + 1).padStart(row.length) : '';
}
