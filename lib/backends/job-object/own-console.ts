// A process can use only the console that it is attached to. So what a job with a console of its own would have
// written to the host's goes through a pipe, and the host copies it there.
import { openSync } from '../../node-internals/fs';
import type { WriteStream } from 'node:tty';
import type { PipeEnd } from '../backend';
import type { Command } from '../command';

const tty = (): typeof import('node:tty') => require('node:tty') as typeof import('node:tty');

let screen: WriteStream | undefined;

/** The command with none of the host's console among its descriptors. */
export function offConsole(command: Command): Command {
  const stdio = command.stdio.map((entry, fd) => {
    if (typeof entry !== 'number' || !tty().isatty(entry)) return entry;
    return fd === 0 ? 'ignore' : 'pipe';
  });
  return { ...command, stdio };
}

/** `streams` are those of a job that was started with `offConsole(command)`. */
export function copyToConsole(command: Command, streams: readonly PipeEnd[]): void {
  for (const [fd, stream] of streams.entries()) {
    if (!stream || typeof stream === 'number' || typeof command.stdio[fd] !== 'number') continue;
    screen ??= new (tty().WriteStream)(openSync('\\\\.\\CONOUT$', 'r+')).on('error', () => {});
    stream.on('data', (chunk: Buffer) => screen?.write(chunk));
  }
}
