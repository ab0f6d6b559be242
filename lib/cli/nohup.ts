// `nohup` works by ignoring HUP, and Node undoes that before any of our code runs. What is left are its traces.
import { fstatSync, lstatSync, readFileSync, statSync } from '../node-internals/fs';
import { basename } from 'node:path';
import { unlessThrown } from '../support/errors';

const TRACES: (() => boolean)[] = [
  // Most shells tell a command under which path they started it.
  () => basename(process.env._ ?? '') === 'nohup',
  // Where output for a terminal goes instead.
  () => isFile(1, 'nohup.out'),
  () => isFile(1, `${process.env.HOME}/nohup.out`),
  // GNU's replaces a terminal as input with a null device that cannot be read.
  () => isFile(0, '/dev/null') && (lstatSync('/proc/self/fd/0').mode & 0o400) === 0,
  // A script under `nohup`, or after `trap '' HUP`. HUP is the lowest bit.
  () => /^SigIgn:\s+\w*[13579bdf]$/m.test(readFileSync(`/proc/${process.ppid}/status`, 'latin1')),
];

/** Whether this process was started with HUP ignored, as far as can still be seen. */
export function isUnderNohup(): boolean {
  if (process.platform === 'win32') return false;
  // `nohup` leaves no output on a terminal.
  return TRACES.some(unlessThrown) && ![1, 2].some((require('node:tty') as typeof import('node:tty')).isatty);
}

function isFile(fd: number, path: string): boolean {
  const [open, named] = [fstatSync(fd), statSync(path, { throwIfNoEntry: false })];
  return open.dev === named?.dev && open.ino === named.ino;
}
