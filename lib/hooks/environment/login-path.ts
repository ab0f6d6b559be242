import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { collect } from '../../exec/collect';
import { invalid } from '../../support/errors';
import { toCommand, toPlan } from '../../job/options';
import type { JobOptions } from '../../job/types';
import { merged, readOptions } from '../../support/read-options';
import { now } from '../../support/timer';
import { milliseconds, text } from '../../support/validate';
import { usersShell } from './directory';

export interface LoginPathOptions {
  /** Default: `SHELL`, or the user's login shell. */
  shell?: string | undefined;
  /** For all attempts together. Default 10 s. */
  timeoutMs?: number | undefined;
}

/** Longer than any variable that a process can be given. */
const LONGEST_PATH = 1024 * 1024;

export async function capture(given: LoginPathOptions): Promise<string | undefined> {
  const options = readOptions("captureLoginPath's options", given, { known: ['shell', 'timeoutMs'] });
  if (options.shell === '') throw invalid('shell', 'a program to run', options.shell);
  const shell = text('shell', options.shell ?? usersShell());
  const timeoutMs = milliseconds('timeoutMs', options.timeoutMs ?? 10_000);
  if (timeoutMs === 0) throw invalid('timeoutMs', 'a number of milliseconds above 0', timeoutMs);
  // There, every program gets the user's PATH from the registry.
  if (process.platform === 'win32') return undefined;
  const due = now() + timeoutMs;
  // Version managers install themselves in the files of an interactive shell. But those are also the files that wait
  // for a person or become tmux, and then the login files alone are better than nothing.
  return (await ask(shell, ['-i', '-l'], (timeoutMs * 2) / 3)) ?? ask(shell, ['-l'], due - now());
}

async function ask(shell: string, flags: readonly string[], timeoutMs: number): Promise<string | undefined> {
  if (timeoutMs <= 0) return undefined;
  const id = randomUUID();
  // Every shell reads this alike, and a profile that echoes commands does not print the marks.
  const script = `exec /bin/sh -c 'printf "<%s>%s</%s>" ${id} "$PATH" ${id}'`;
  const options = merged<JobOptions>({
    stdio: ['ignore', 'pipe', 'ignore'],
    realPipes: true,
    timeoutMs: Math.ceil(timeoutMs),
    // An interactive shell ignores TERM.
    stopSignal: 'SIGHUP',
    graceMs: 200,
    onHostExit: 'kill',
  });
  const { run, stdout, done } = collect(
    toCommand(shell, [...flags, '-c', script], options),
    toPlan(options),
    {},
  );
  const decoder = new StringDecoder();
  const [opening, closing] = [`<${id}>`, `</${id}>`];
  let seen = '';
  let path: string | undefined;
  stdout.watchers.add((chunk) => {
    if (chunk === null || path !== undefined) return;
    seen += decoder.write(chunk);
    const start = seen.indexOf(opening);
    seen = start < 0 ? seen.slice(-opening.length) : seen.slice(start, start + LONGEST_PATH);
    const end = start < 0 ? -1 : seen.indexOf(closing);
    if (end < 0) return;
    path = seen.slice(opening.length, end);
    void run.job.terminate();
  });
  await done;
  return path || undefined;
}
