import type { Readable } from 'node:stream';
import { callSafely } from '../output/callback';
import { headOf } from '../output/characters';
import { STDERR_TAIL_BYTES } from './exit-error';
import { Tail } from '../output/collector';

const LONGEST_LINE = 64 * 1024;
/** Past this much that the host's stderr has not taken, lines are dropped. */
const BACKLOG_BYTES = 1024 * 1024;

/** The user's callback, given no empty line and none beyond `LONGEST_LINE` characters. Its first failure is told. */
export function lineSink(onLine: (line: string) => unknown): (line: string) => void {
  let failures = 0;
  const call = async (line: string): Promise<void> => {
    try {
      await onLine(line);
    } catch (error) {
      if (failures++ === 0) throw error;
    }
  };
  return (line) => {
    if (line !== '') callSafely('onDiagnosticLine', call, headOf(line, LONGEST_LINE));
  };
}

/** Hands each line of `stream` to a `lineSink`, and keeps the stream's end. */
export function forwardLines(stream: Readable, sink: (line: string) => void): Tail {
  const tail = new Tail(STDERR_TAIL_BYTES);
  let line = '';
  /** The line has been handed over in part, and its rest is skipped. */
  let skipping = false;

  function deliver(text: string): void {
    line = '';
    sink(text);
  }

  function append(text: string): void {
    if (skipping) return;
    line += text;
    skipping = line.length > LONGEST_LINE;
    if (skipping) deliver(line);
  }

  function endLine(): void {
    deliver(line.endsWith('\r') ? line.slice(0, -1) : line);
    skipping = false;
  }

  stream.setEncoding('utf8').on('data', (chunk: string) => {
    tail.push(Buffer.from(chunk));
    for (const [index, text] of chunk.split('\n').entries()) {
      if (index > 0) endLine();
      append(text);
    }
  });
  // Diagnostics that break off are no reason to fail, and 'close' follows.
  stream.on('error', () => {});
  stream.once('close', endLine);
  return tail;
}

/** The default destination. Unlike a plain write, the console survives a closed stderr. */
export function toHostStderr(line: string): void {
  if (process.stderr.writableLength < BACKLOG_BYTES) console.error('%s', line);
}
