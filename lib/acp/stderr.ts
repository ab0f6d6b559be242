import type { Readable } from 'node:stream';
import { errorMessage } from '../errors';

export const LONGEST_LINE = 64 * 1024;
/** Past this much that the host's stderr has not taken, lines are dropped. */
const BACKLOG_BYTES = 1024 * 1024;

/** Calls `onLine` with each line of `stream` that is not empty. A longer one is cut to `LONGEST_LINE` characters. */
export function forwardLines(stream: Readable, onLine: (line: string) => void): void {
  let line = '';
  /** The line has been handed over in part, and its rest is skipped. */
  let skipping = false;
  let warned = false;

  function deliver(text: string): void {
    line = '';
    try {
      if (text !== '') onLine(text);
    } catch (error) {
      if (!warned) process.emitWarning(`onDiagnosticLine threw: ${errorMessage(error)}`);
      warned = true;
    }
  }

  function append(text: string): void {
    if (skipping) return;
    line += text;
    skipping = line.length > LONGEST_LINE;
    // The cut must not leave half of a surrogate pair.
    if (skipping) deliver(line.slice(0, LONGEST_LINE).replace(/[\uD800-\uDBFF]$/, ''));
  }

  function endLine(): void {
    deliver(line.endsWith('\r') ? line.slice(0, -1) : line);
    skipping = false;
  }

  stream.setEncoding('utf8').on('data', (chunk: string) => {
    for (const [index, text] of chunk.split('\n').entries()) {
      if (index > 0) endLine();
      append(text);
    }
  });
  // Diagnostics that break off are no reason to fail, and 'close' follows.
  stream.on('error', () => {});
  stream.once('close', endLine);
}

/** The default destination. Unlike a plain write, the console survives a closed stderr. */
export function toHostStderr(line: string): void {
  if (process.stderr.writableLength < BACKLOG_BYTES) console.error('%s', line);
}
