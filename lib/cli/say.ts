import { writeSync } from '../node-internals/fs';
import { escapeControl } from '../output/escapes';

/** One line on stderr. `process.stderr` is left untouched: it would make a pipe non-blocking for the command too. */
export function say(message: string): void {
  try {
    writeSync(2, `spawn-in-job: ${escapeControl(message.replaceAll('\n', ' '))}\n`);
  } catch {
    // The terminal or the reader has gone, and the exit status still has to be right.
  }
}
