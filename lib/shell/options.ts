import { readFileSync, statSync } from '../node-internals/fs';
import { resolve } from 'node:path';
import { types } from 'node:util';
import { unattended } from '../exec/unattended';
import { childEnvironment } from '../framing/layered-environment';
import { checkRegistry, type CommandRegistry } from '../framing/registry';
import { JOB_OPTIONS, toCommand, toPlan } from '../job/options';
import type { JobOptions } from '../job/types';
import { invalid, unlessThrown } from '../support/errors';
import { merged, readOptions } from '../support/read-options';
import { abortSignal, flag, integer, milliseconds, record, text } from '../support/validate';
import type { RunOptions, ShellOptions, ShellState, Wait, Wrap } from './types';

const WAIT_NAMES = ['waitMs', 'until', 'signal'] as const;
const MISTAKEN_WAIT = { abortSignal: 'signal', waitFor: 'until', yieldMs: 'waitMs' } as const;
const RUN_WAIT_MS = 120_000;
const READ_WAIT_MS = 1000;
const MOST_OUTPUT = 2 ** 26;
/** Half of the machine's memory counts against a command, so the OOM killer takes it before the host. */
const OOM_SCORE_ADJ = 500;

export interface Settings {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly shell: string | undefined;
  readonly profile: boolean;
  readonly wrap: Wrap | undefined;
  readonly restore: ShellState | undefined;
  readonly durable: ShellOptions['durable'];
  readonly job: JobOptions;
  readonly maxOutput: number;
  readonly logDir: string | undefined;
  readonly registry: CommandRegistry | undefined;
}

export type WaitPlan = Wait & { waitMs: number };

export function toSettings(given: ShellOptions): Settings {
  const options = readOptions('options', given, {
    known: [
      'cwd',
      'env',
      'shell',
      'profile',
      'wrap',
      'restore',
      'durable',
      'job',
      'maxOutput',
      'logDir',
      'processRegistry',
    ],
    mistaken: {
      registry: 'processRegistry',
      maxBuffer: 'maxOutput',
      login: 'profile',
      sandbox: 'wrap',
      state: 'restore',
    },
  });
  const { env } = toCommand('any', [], merged<JobOptions>({ env: options.env }));
  const cwd = resolve(text('cwd', options.cwd ?? '.'));
  if (!isFolder(cwd)) throw invalid('cwd', 'a folder that exists', cwd);
  const { shell, wrap, restore, logDir, processRegistry } = options;
  if (wrap !== undefined && typeof wrap !== 'function') throw invalid('wrap', 'a function', wrap);
  // These tell of the host's own terminal.
  const stale = options.env === undefined ? ['COLUMNS', 'LINES'] : [];
  return {
    cwd,
    env: childEnvironment(env, unattended(options.env), stale),
    shell: shell === undefined ? undefined : text('shell', shell),
    profile: flag('profile', options.profile ?? false),
    wrap,
    restore,
    durable: options.durable === undefined ? undefined : toDurable(options.durable, options.job),
    job: toJobOptions(options.job ?? {}),
    maxOutput: integer('maxOutput', options.maxOutput ?? 30_000, 1, MOST_OUTPUT),
    logDir: logDir === undefined ? undefined : resolve(text('logDir', logDir)),
    registry: processRegistry === undefined ? undefined : checkRegistry('processRegistry', processRegistry),
  };
}

function toDurable(
  given: NonNullable<ShellOptions['durable']>,
  job: JobOptions | undefined,
): Settings['durable'] {
  const { dir, leaseMs } = readOptions('durable', given, { known: ['dir', 'leaseMs'] });
  if (text('durable.dir', dir) === '') throw invalid('durable.dir', 'the path of a folder', dir);
  if (job?.onHostExit !== undefined) throw invalid('job.onHostExit', 'left out with durable', job.onHostExit);
  return { dir, leaseMs: leaseMs === undefined ? undefined : milliseconds('durable.leaseMs', leaseMs) };
}

function toJobOptions(given: JobOptions): JobOptions {
  const job = readOptions<JobOptions>('job', given, JOB_OPTIONS);
  for (const name of ['cwd', 'env', 'shell', 'stdio', 'argv0', 'terminal'] as const) {
    if (job[name] !== undefined)
      throw invalid(`job.${name}`, 'left out: the shell sets it', typeof job[name]);
  }
  job.leftovers ??= 'keep';
  if (job.leftovers === 'release') throw invalid('job.leftovers', 'one that close() can end', job.leftovers);
  const hosts = unlessThrown(() => Number(readFileSync('/proc/self/oom_score_adj', 'latin1')));
  if (hosts !== undefined) job.oomScoreAdj ??= Math.min(Math.max(hosts, 0) + OOM_SCORE_ADJ, 1000);
  // A mistake in them is thrown now, and not at the first line.
  toPlan(job);
  toCommand('any', [], job);
  return job;
}

/** Whether it is one that may be entered. */
export function isFolder(path: string | Buffer): boolean {
  const itself = Buffer.concat([Buffer.from(path), Buffer.from('/.')]);
  return unlessThrown(() => statSync(typeof path === 'string' ? `${path}/.` : itself).isDirectory()) === true;
}

export function toRunPlan(given: RunOptions): RunOptions & WaitPlan {
  const options = readOptions('options', given, {
    known: [...WAIT_NAMES, 'timeoutMs', 'pty', 'interactive', 'cwd', 'env', 'wrap'],
    mistaken: {
      ...MISTAKEN_WAIT,
      tty: 'pty',
      workdir: 'cwd',
      dir: 'cwd',
      stdin: 'interactive',
      sandbox: 'wrap',
    },
  });
  const { timeoutMs, pty, cwd, env, wrap } = options;
  if (timeoutMs !== undefined) milliseconds('timeoutMs', timeoutMs);
  if (pty !== undefined) flag('pty', pty);
  flag('interactive', options.interactive ?? false);
  if (cwd !== undefined) text('cwd', cwd);
  if (env !== undefined) {
    const values = toCommand('any', [], merged<JobOptions>({ env: record('env', env) })).env;
    options.env = Object.fromEntries(Object.keys(env).map((name) => [name, values[name]]));
  }
  if (wrap !== undefined && wrap !== false && typeof wrap !== 'function')
    throw invalid('wrap', 'a function or false', wrap);
  return checkWait(options, RUN_WAIT_MS);
}

export function toWaitPlan(given: Wait): WaitPlan {
  const mistaken = { ...MISTAKEN_WAIT, timeout: 'waitMs', timeoutMs: 'waitMs' } as const;
  return checkWait(readOptions('options', given, { known: WAIT_NAMES, mistaken }), READ_WAIT_MS);
}

function checkWait<Options extends Wait>(options: Options, usualMs: number): Options & WaitPlan {
  const { until, signal } = options;
  if (typeof until === 'object' && until !== null && 'port' in until) {
    options.until = { port: until.port === 'any' ? 'any' : integer('until.port', until.port, 1, 65_535) };
  } else if (until !== undefined && !types.isRegExp(until) && (typeof until !== 'string' || until === '')) {
    throw invalid('until', 'a RegExp, a string that is not empty, or { port }', until);
  }
  if (signal !== undefined) abortSignal('signal', signal);
  return Object.assign(options, { waitMs: milliseconds('waitMs', options.waitMs ?? usualMs) });
}
