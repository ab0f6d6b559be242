import { statSync } from '../node-internals/fs';
import { resolve } from 'node:path';
import { types } from 'node:util';
import { unattended } from '../exec/unattended';
import { childEnvironment } from '../framing/layered-environment';
import { checkRegistry, type CommandRegistry } from '../framing/registry';
import { JOB_OPTIONS, toCommand, toPlan } from '../job/options';
import type { JobOptions } from '../job/types';
import { invalid, unlessThrown } from '../support/errors';
import { merged, readOptions } from '../support/read-options';
import { abortSignal, flag, integer, milliseconds, text } from '../support/validate';
import type { RunOptions, ShellOptions, Wait } from './types';

const WAIT_NAMES = ['waitMs', 'until', 'signal'] as const;
const RUN_WAIT_MS = 120_000;
const READ_WAIT_MS = 1000;
const MOST_OUTPUT = 2 ** 26;

export interface Settings {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly shell: string | undefined;
  readonly job: JobOptions;
  readonly maxOutput: number;
  readonly logDir: string | undefined;
  readonly registry: CommandRegistry | undefined;
}

export type WaitPlan = Wait & { waitMs: number };

export function toSettings(given: ShellOptions): Settings {
  const options = readOptions('options', given, {
    known: ['cwd', 'env', 'shell', 'job', 'maxOutput', 'logDir', 'processRegistry'],
    mistaken: { registry: 'processRegistry', maxBuffer: 'maxOutput' },
  });
  const job = readOptions<JobOptions>('job', options.job ?? {}, JOB_OPTIONS);
  for (const name of ['cwd', 'env', 'shell', 'stdio', 'argv0', 'terminal'] as const) {
    if (job[name] !== undefined)
      throw invalid(`job.${name}`, 'left out: the shell sets it', typeof job[name]);
  }
  job.leftovers ??= 'keep';
  if (job.leftovers === 'release') throw invalid('job.leftovers', 'one that close() can end', job.leftovers);
  // A mistake in them is thrown now, and not at the first line.
  toPlan(job);
  toCommand('any', [], job);
  const { env } = toCommand('any', [], merged<JobOptions>({ env: options.env }));
  const cwd = resolve(text('cwd', options.cwd ?? '.'));
  if (!isFolder(cwd)) throw invalid('cwd', 'a folder that exists', cwd);
  const { shell, logDir, processRegistry } = options;
  // These tell of the host's own terminal.
  const stale = options.env === undefined ? ['COLUMNS', 'LINES'] : [];
  return {
    cwd,
    env: childEnvironment(env, unattended(options.env), stale),
    shell: shell === undefined ? undefined : text('shell', shell),
    job,
    maxOutput: integer('maxOutput', options.maxOutput ?? 30_000, 1, MOST_OUTPUT),
    logDir: logDir === undefined ? undefined : resolve(text('logDir', logDir)),
    registry: processRegistry === undefined ? undefined : checkRegistry('processRegistry', processRegistry),
  };
}

/** Whether it is one that may be entered. */
export function isFolder(path: string): boolean {
  return unlessThrown(() => statSync(`${path}/.`).isDirectory()) === true;
}

export function toRunPlan(given: RunOptions): RunOptions & WaitPlan {
  const options = readOptions('options', given, {
    known: [...WAIT_NAMES, 'timeoutMs', 'pty', 'interactive'],
  });
  if (options.timeoutMs !== undefined) milliseconds('timeoutMs', options.timeoutMs);
  if (options.pty !== undefined) flag('pty', options.pty);
  flag('interactive', options.interactive ?? false);
  return checkWait(options, RUN_WAIT_MS);
}

export function toWaitPlan(given: Wait): WaitPlan {
  return checkWait(readOptions('options', given, { known: WAIT_NAMES }), READ_WAIT_MS);
}

function checkWait<Options extends Wait>(options: Options, usualMs: number): Options & WaitPlan {
  const { until, signal } = options;
  if (until !== undefined && !types.isRegExp(until) && (typeof until !== 'string' || until === ''))
    throw invalid('until', 'a RegExp, or a string that is not empty', until);
  if (signal !== undefined) abortSignal('signal', signal);
  return Object.assign(options, { waitMs: milliseconds('waitMs', options.waitMs ?? usualMs) });
}
