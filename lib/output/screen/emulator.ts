// @part screen
// The screen for a pty: a whole terminal, which also answers the program's queries.
import type { IBuffer, Terminal } from '@xterm/headless';
import type { Commit, Screen } from './screen';

/** Rows are taken out of the scrollback after each piece, so it has room for one piece of line feeds, and as much again. */
const PIECE = 1024;
const SCROLLBACK = 2 * PIECE + 64;

export interface TerminalLink {
  readonly columns: number;
  readonly rows: number;
  /** Types the terminal's answer to a query, such as for the cursor's place. */
  answer(text: string): void;
}

export class Emulator implements Screen {
  readonly #terminal: Terminal;
  readonly #commit: Commit;
  /** How many rows of the scrollback have been committed. */
  #committed = 0;

  constructor(commit: Commit, link: TerminalLink) {
    const xterm = require('@xterm/headless') as typeof import('@xterm/headless');
    const size = { cols: link.columns, rows: link.rows, scrollback: SCROLLBACK };
    this.#terminal = new xterm.Terminal({ ...size, allowProposedApi: true, logLevel: 'off' });
    this.#commit = commit;
    this.#terminal.onData((text) => text && link.answer(text));
    const { parser } = this.#terminal;
    // What has scrolled off is not the program's to erase, by `clear` or by a reset.
    parser.registerCsiHandler({ final: 'J' }, ([part]) => part === 3);
    parser.registerEscHandler({ final: 'c' }, () => {
      this.#commitScrollback();
      this.#committed = 0;
      return false;
    });
  }

  write(text: string): void {
    for (let from = 0; from < text.length; from += PIECE) {
      // The first write after a key is parsed at once. Any other would be queued behind a timer, without a bound.
      this.#terminal.input('', true);
      this.#terminal.write(text.slice(from, from + PIECE));
      this.#commitScrollback();
      if (this.#committed < PIECE) continue;
      this.#terminal.options.scrollback = this.#committed = 0;
      this.#terminal.options.scrollback = SCROLLBACK;
    }
  }

  live(): string {
    return visibleText(this.#terminal.buffer.normal);
  }

  fullScreen(): string {
    const { active } = this.#terminal.buffer;
    return active.type === 'alternate' ? visibleText(active).trimEnd() : '';
  }

  flush(): void {
    this.#commit(this.live());
    this.#terminal.reset();
    this.#committed = 0;
  }

  #commitScrollback(): void {
    const { normal } = this.#terminal.buffer;
    if (normal.baseY > this.#committed) this.#commit(textOf(normal, this.#committed, normal.baseY));
    this.#committed = normal.baseY;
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
    text += rowOf(buffer, row) + (buffer.getLine(row + 1)?.isWrapped ? '' : '\n');
  return text;
}

function rowOf(buffer: IBuffer, row: number): string {
  return buffer.getLine(row)?.translateToString(true) ?? '';
}
