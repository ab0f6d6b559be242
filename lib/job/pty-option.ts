import { isPipe, ptySize, type Command } from '../backends/command';
import { capabilities } from '../backends/select';
import { invalid, ptyUnavailable } from '../support/errors';
import type { Mechanism } from '../support/facts';
import { readOptions } from '../support/read-options';
import type { JobOptions, PtyOptions } from './types';

/** `command`, on a pty if the options ask for one. */
export function withPty(command: Command, { pty = false, stdio, env: givenEnv }: JobOptions): Command {
  if (pty === false || pty === null) return command;
  if (pty !== true && (typeof pty !== 'object' || Array.isArray(pty))) {
    throw invalid('pty', 'true, false or { columns, rows }', pty);
  }
  const { columns, rows } = readOptions<PtyOptions>('pty', pty === true ? {} : pty, {
    known: ['columns', 'rows'],
    mistaken: { cols: 'columns', width: 'columns', lines: 'rows', height: 'rows' },
  });
  if (command.terminal) throw invalid('terminal', 'left out with pty: a job has one terminal', true);
  if (command.stdio.slice(0, 3).some((entry) => !isPipe(entry))) {
    throw invalid('stdio', "left out or 'pipe' for stdin, stdout and stderr, which are the pty", stdio);
  }
  const env = Object.assign(Object.create(null) as Record<string, string>, command.env);
  // These tell of the host's own terminal, and programs believe them before the pty.
  if (givenEnv === undefined) for (const name of ['COLUMNS', 'LINES']) delete env[name];
  if (process.platform !== 'win32') env.TERM ??= 'xterm-256color';
  return {
    ...command,
    env,
    session: true,
    pty: ptySize(columns ?? 80, rows ?? 24, 'pty.'),
  };
}

/** Throws unless a job of this mechanism can have a pty here. */
export function requirePty(mechanism: Mechanism): void {
  if (mechanism === 'process-group' || mechanism === 'taskkill') {
    const { degradedBecause } = capabilities();
    throw ptyUnavailable(
      `the mechanism '${mechanism}' has none${degradedBecause ? `, and ${degradedBecause}` : ''}`,
    );
  }
}
