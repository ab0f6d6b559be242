import type { Request } from '../node-internals/child-process';
import { duration } from '../support/duration';
import { invalid } from '../support/errors';
import { readOptions } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { milliseconds } from '../support/validate';

export interface DropInOptions {
  /**
   * How long a tree gets from TERM to KILL (default 2 s), and to finish by itself when Ctrl-C has ended the host
   * (default 10 s). It takes the place of `SPAWN_IN_JOB_GRACE`.
   */
  graceMs?: number | undefined;
  /** A child for which this is true is Node's own, as are those that `SPAWN_IN_JOB_EXEMPT` names. */
  exempt?: ((file: string, args: readonly string[]) => boolean) | undefined;
}

/** On the process, so that it also holds for the copy of the library that the flag has loaded. */
const SETTINGS = Symbol.for('spawn-in-job.drop-in');
const settings = ((process as { [SETTINGS]?: DropInOptions })[SETTINGS] ??= {
  graceMs: undefined,
  exempt: undefined,
});

export function configure(given: DropInOptions): void {
  const options = readOptions('options', given, {
    known: ['graceMs', 'exempt'],
    mistaken: { grace: 'graceMs' },
  });
  if (options.graceMs !== undefined) milliseconds('graceMs', options.graceMs);
  if (options.exempt !== undefined && typeof options.exempt !== 'function')
    throw invalid('exempt', 'a function', options.exempt);
  Object.assign(settings, options);
}

export function graceMs(): number | undefined {
  const text = process.env.SPAWN_IN_JOB_GRACE?.trim();
  return settings.graceMs ?? (text ? duration('SPAWN_IN_JOB_GRACE', text) : undefined);
}

export function isExempt({ file, args: argv = [] }: Pick<Request, 'file' | 'args'>): boolean {
  const names = process.env.SPAWN_IN_JOB_EXEMPT?.split(',').map(nameOf).filter(Boolean);
  if (!names && !settings.exempt) return false;
  const args = argv.slice(1).map(String);
  const isNamed = [file, firstWordOfLine(args)].some((program) => names?.includes(nameOf(program)));
  return isNamed || Boolean(settings.exempt?.(file, args));
}

function nameOf(program: string): string {
  const name = program
    .trim()
    .split(WINDOWS ? /[\\/]/ : '/')
    .at(-1)!;
  return WINDOWS ? name.toLowerCase().replace(/\.(exe|com|cmd|bat)$/, '') : name;
}

/** Of the line that `exec` or `shell: true` gives a shell, after any assignments. */
function firstWordOfLine(args: readonly string[]): string {
  const [flag, line = ''] = args.slice(-2);
  if (flag !== '-c' && flag !== '/c') return '';
  const words = (flag === '/c' ? line.slice(1, -1) : line).match(/(?:"[^"]*"|'[^']*'|[^\s"';&|<>])+/g);
  return words?.find((word) => !/^\w+=/.test(word))?.replace(/["']/g, '') ?? '';
}
