import { headOf } from '../output/characters';
import { escapeLine } from '../output/escapes';
import type { JobReport, RootExit } from './types';

const LONGEST_COMMAND = 500;

/** A command for an error's message: on one line, with each word that needs them in quotes. */
export function describeCommand(command: string, args: readonly unknown[]): string {
  const quoted = (word: string): string =>
    /^[^\s'"]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const line = [command, ...args.map((word) => quoted(String(word)))].join(' ');
  if (line.length <= LONGEST_COMMAND) return escapeLine(line);
  return `${escapeLine(headOf(line, LONGEST_COMMAND))}…`;
}

/** Whether a command that was not found may be a whole line, given as a program's name. */
export function mayBeLine(command: string, args: readonly unknown[], { error }: RootExit): boolean {
  if (error?.code !== 'ENOENT' || 'cwd' in error || error.path !== command) return false;
  return args.length === 0 && /\s/.test(command);
}

function describeOverrun(
  name: JobReport['exceeded'],
  { limit, used }: NonNullable<JobReport['overrun']>,
): string {
  const amount = (value: number, round = Math.floor): string => {
    if (name === 'memoryBytes') return `${round((value * 10) / 2 ** 20) / 10} MiB`;
    return name === 'cpuMs' ? `${value} ms` : `${value} ${value === 1 ? 'process' : 'processes'}`;
  };
  const what = `its limit of ${amount(limit)} (limits.${name})`;
  return used > limit
    ? `passed ${what} with ${amount(used, Math.ceil)}`
    : `was refused more than ${what}, at ${amount(used)}`;
}

/** How a job ended, as the rest of a sentence that starts with its command. */
export function describeEnd({
  reason,
  exitCode,
  signalCode,
  error,
  exceeded,
  overrun,
  durationMs,
}: JobReport): string {
  const detail = error ? ` (${escapeLine(error.message)})` : '';
  switch (reason) {
    case 'exit':
      if (signalCode) return `was ended by ${signalCode}`;
      return exitCode === null ? `ended with no known status${detail}` : `exited with code ${exitCode}`;
    case 'spawn-error':
      return `failed to start${detail}`;
    case 'timeout':
      // The deadline can have been moved, so the option does not tell when it was.
      return `timed out, and had ended after ${Math.round(durationMs)} ms`;
    case 'limit':
      if (exceeded === 'lingerMs')
        return 'was cut short: a helper had not finished its output in time (lingerMs)';
      return overrun ? describeOverrun(exceeded, overrun) : `passed its limit ${exceeded}`;
    case 'lease':
      return 'was stopped at the end of its lease';
    case 'abort':
      return 'was aborted';
    case 'terminate':
      return 'was terminated';
    case 'kill':
      return 'was killed';
    case 'keeper-lost':
      return 'lost its keeper';
  }
}
