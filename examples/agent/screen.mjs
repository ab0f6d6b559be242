// The terminal: finished text scrolls, and below it stands either the prompt or what may still change.
import { clearScreenDown, cursorTo, moveCursor } from 'node:readline';

const { stdout } = process;

export class Screen {
  #input;
  #isAsking = false;
  /** How far the cursor is below the finished text. */
  #rowsDown = 0;

  constructor(input) {
    this.#input = input;
    input.on('close', () => (this.#input = undefined));
  }

  ask() {
    this.#isAsking = true;
    this.#input?.prompt(true);
  }

  work() {
    this.#isAsking = false;
  }

  /** `current` stands until the next call. */
  print(text, current = '') {
    moveCursor(stdout, 0, -this.#rowsDown);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    const { rows, columns } = stdout;
    const shown = current.split('\n').slice(1 - rows);
    this.#rowsDown = shown.length - 1;
    // A line's last output may lack its line feed.
    stdout.write(text.replace(/[^\n]$/, '$&\n') + shown.map((row) => row.slice(0, columns - 1)).join('\n'));
    if (this.#isAsking) this.ask();
  }
}
